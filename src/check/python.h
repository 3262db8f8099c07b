// The Python frames of the calling thread, in CPython 3.10 to 3.13.
#pragma once

#include "check/finding.h"

// Equal stacks are one object, which lasts as long as the process. The frames of PyTorch, pytest
// and the standard library are left out.
typedef struct {
  int depth;
  bool is_cut;
  bool is_from_binding;      // the call came through `foothill.ops`
  const fh_frame *frames[];  // innermost first
} fh_python_stack;

// Null if the thread is not running Python.
const fh_python_stack *fh_python_stack_here(int most_frames);
