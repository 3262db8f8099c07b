// The program's call stacks: cheap to take, and given names only for a report.
#pragma once

#include <stddef.h>

#include "check/finding.h"

// Equal stacks are one object, which lasts as long as the process.
typedef struct {
  int depth;
  uintptr_t pcs[FH_MAX_FRAMES];  // within each calling instruction, innermost first
} fh_stack;

// From the program's call into the library, outwards.
const fh_stack *fh_stack_here(void);

// In a signal handler: from the instruction that faulted.
const fh_stack *fh_stack_of_fault(void);
