// The pages of pinned memory are protected while queued work may be using them.
#pragma once

#include "check/allocation.h"

// The caller first makes sure of the signal handlers, with fh_catch_faults.
void fh_guard_access(fh_allocation *pinned, const fh_access *access);
void fh_guard_drop(fh_allocation *allocation);

// Protects exactly the pages that the histories call for, after the host has learnt something.
void fh_guards_refresh(void);

typedef enum {
  FH_TOUCH_UNGUARDED,  // the page allows it, though perhaps only since the fault
  FH_TOUCH_SETTLED,
  FH_TOUCH_INNOCENT,  // and the page has been left more open than it should be
} fh_touch_verdict;

// Judges a fault in live pinned memory, and opens the page far enough for it to go on.
fh_touch_verdict fh_guard_fault(fh_allocation *pinned, char *address, bool may_be_store);
