// The program's call stacks: cheap to take, and given names only for a report.
#pragma once

#include <stddef.h>

#include "check/python.h"

// Equal stacks are one object, which lasts as long as the process.
typedef struct {
  int depth;
  const uintptr_t *pcs;  // within each calling instruction, innermost first
  bool is_cut;
  bool is_clients;                // torch_npu made the call
  bool is_borrowed;               // the Python frames are those of the latest call that had any
  const fh_python_stack *python;  // null if there are none
} fh_stack;

// Keeps at least this many frames. Call it before any stack is taken.
void fh_deepen_stacks(int frames);

// From the program's call into the library, outwards.
const fh_stack *fh_stack_here(void);

// In a signal handler: from the instruction that faulted.
const fh_stack *fh_stack_of_fault(void);
