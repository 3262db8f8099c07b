// Turning what a rule has seen into a report: suppressed, folded, counted, printed and journalled.
//
// Every function of the checker, here and in the other headers, needs the checker's lock, unless
// it says otherwise.
#pragma once

#include "check/journal.h"
#include "check/options.h"
#include "check/stack.h"

// The innermost lock of the library: nothing that holds it may take one of the runtime's.
void fh_check_lock(void);
void fh_check_unlock(void);
bool fh_check_is_locked_by_me(void);

typedef struct {
  fh_finding_kind kind;
  fh_severity severity;
  const char *call;
  const char *argument;  // may be null; keeps one call's findings from being folded together
  const fh_stack *stack;
  bool is_once_per_call;  // folded whatever the stack
  const fh_stack *other;  // the allocation, the free or the racing work; may be null
  const char *other_label;
  const char *fix;
  const fh_stack *cause;  // may be null; findings of one kind that share it are folded
  struct {
    int32_t id;
    const fh_stack *created;  // null where there is nothing to say
  } streams[2];
} fh_finding;

// False if the finding is disabled or suppressed.
__attribute__((cold, format(printf, 2, 3))) bool fh_report_finding(const fh_finding *finding,
                                                                   const char *format, ...);

// Whether any error, or use of what is destroyed, has been found at this stack, suppressed or not.
bool fh_has_error(const fh_stack *stack);

// These need no lock.
void fh_reports_start(void);
bool fh_is_checked(fh_finding_kind kind);
void fh_count_launch(void);

// Whether this process may keep its exit status. One that has no launcher prints the tally.
bool fh_reports_conclude(void);
void fh_reports_after_fork(void);
