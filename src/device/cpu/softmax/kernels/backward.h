// The second pass of softmax's gradient, in FP32.
#pragma once

#include <stdbool.h>

#include "device/cpu/reduce/kernels/reduce.h"

typedef struct {
  // The terms' x is the gradient and y the result, and `sums` has their fold for each row: a sum
  // for the logarithm, and otherwise a dot product. `out` has their type, and may be either.
  void (*finish)(const fh_terms *terms, const fh_wide *sums, fh_strips out, bool streams);
} fh_softmax_backward_kernels;
