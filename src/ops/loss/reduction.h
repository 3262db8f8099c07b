// A loss's `reduction` argument, with PyTorch's numbers.
#pragma once

#include "plan/call.h"

enum { FH_LOSS_NONE, FH_LOSS_MEAN, FH_LOSS_SUM };

// Where a formula puts its value for each element, and how those values then become the output:
// they are summed over the axes that it lacks, and divided.
typedef struct {
  fh_view values;
  fh_dtype type;  // to work in
  double share;   // of each element in the reduced loss
  const fh_view *out;
  bool is_direct;  // the values are the output
  double divisor;
} fh_pointwise;

// For a loss with an element for each place in the broadcast of `self` and `target`.
bool fh_begin_loss(fh_call *call, fh_pointwise *loss, const fh_view *self, const fh_view *target,
                   int64_t reduction, const fh_view *out);

// For its gradient. `out` has that shape broadcast with `grad`, or one that broadcasts to it.
bool fh_begin_gradient(fh_call *call, fh_pointwise *gradient, const fh_view *grad,
                       const fh_view *self, const fh_view *target, int64_t reduction,
                       const fh_view *out);

void fh_finish_pointwise(fh_call *call, const fh_pointwise *pointwise);
