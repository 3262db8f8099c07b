// normalize: scales each row to unit variance. A row is the trailing `row_rank` axes of the input.
//
//   mean = centred ? sum(input) / n : 0
//   rstd = 1 / sqrt(sum((input - mean)^2) / n + epsilon)
//   out  = (input - mean) * rstd * weight + bias
//
// The work is in FP64 for a DOUBLE input, and otherwise in FP32 or better. Operands are of any
// floating dtypes. Rows may be empty: their mean is 0 and their rstd NaN.
#pragma once

#include "prim/step.h"

enum {
  FH_NORMALIZE_INPUT,
  FH_NORMALIZE_WEIGHT,  // optional; the input's shape
  FH_NORMALIZE_BIAS,    // optional; the input's shape
  FH_NORMALIZE_OUT,     // the input's shape
  FH_NORMALIZE_MEAN,    // optional; the input's leading axes
  FH_NORMALIZE_RSTD,    // optional; the input's leading axes
  FH_NORMALIZE_OPERANDS,
};

typedef struct {
  int32_t row_rank;
  bool centred;
  double epsilon;
} fh_normalize_params;

// normalize_backward: the gradients of normalize, for a weight and a bias that all rows share.
//
//   unit        = (input - mean) * rstd
//   scaled      = grad * weight
//   grad_input  = rstd * (scaled - unit * sum(scaled * unit) / n - sum(scaled) / n)
//   grad_weight = the sum of grad * unit over all rows, and grad_bias that of grad
//
// Without a mean, the rows were not centred: it counts as 0, and so does sum(scaled). The input is
// not empty. Precision and dtypes are as above.
enum {
  FH_NORMALIZE_BACKWARD_GRAD,  // the input's shape
  FH_NORMALIZE_BACKWARD_INPUT,
  FH_NORMALIZE_BACKWARD_MEAN,         // optional; the input's leading axes
  FH_NORMALIZE_BACKWARD_RSTD,         // the input's leading axes
  FH_NORMALIZE_BACKWARD_WEIGHT,       // optional; a row's shape
  FH_NORMALIZE_BACKWARD_GRAD_INPUT,   // optional; the input's shape
  FH_NORMALIZE_BACKWARD_GRAD_WEIGHT,  // optional; a row's shape
  FH_NORMALIZE_BACKWARD_GRAD_BIAS,    // optional, and only with a mean; a row's shape
  FH_NORMALIZE_BACKWARD_OPERANDS,
};
