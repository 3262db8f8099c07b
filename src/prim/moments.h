// moments: two sums over the trailing axes of a view, in one pass and in FP64.
//
//   deviation = input - centre
//   sum       = sum(factor)
//   products  = sum(factor * deviation)
//
// Without a factor, the deviation stands in for it, which gives a mean and a variance. With a
// gradient as the factor, they are what a norm's backward pass needs. The input is not empty. The
// order of the sums is a fixed function of the views.
#pragma once

#include "prim/step.h"

enum {
  FH_MOMENTS_INPUT,     // floats, [kept..., folded...]
  FH_MOMENTS_FACTOR,    // optional; floats, of the input's shape
  FH_MOMENTS_CENTRE,    // floats, [kept...]
  FH_MOMENTS_SUM,       // DOUBLE, [kept...]
  FH_MOMENTS_PRODUCTS,  // DOUBLE, [kept...]
  FH_MOMENTS_OPERANDS,
};
