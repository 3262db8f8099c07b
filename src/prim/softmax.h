// softmax: along the last axis, out = exp(input - max) / sum(exp(input - max)), or its logarithm.
//
// The work is in FP64 if either operand is DOUBLE, and otherwise in FP32 or better. A row that
// holds NaN or +infinity, or only -infinity, gives NaN throughout.
#pragma once

#include "prim/step.h"

// Floats of one shape, of rank 1 or more.
enum { FH_SOFTMAX_INPUT, FH_SOFTMAX_OUT, FH_SOFTMAX_OPERANDS };

typedef struct {
  bool logarithm;
} fh_softmax_params;

// softmax_backward: its gradient, from its result. The parameters and the precision are the same.
//
//   grad_input = result * (grad - sum(grad * result))
//   grad_input = grad - exp(result) * sum(grad)        for the logarithm
enum {
  FH_SOFTMAX_BACKWARD_GRAD,
  FH_SOFTMAX_BACKWARD_RESULT,
  FH_SOFTMAX_BACKWARD_GRAD_INPUT,
  FH_SOFTMAX_BACKWARD_OPERANDS,
};
