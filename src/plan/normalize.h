// Norms, for operators. These check the shapes of what they are given, and a null view is absent.
#pragma once

#include "plan/call.h"
#include "prim/normalize.h"

// The weight and the bias broadcast to the input.
typedef struct {
  const fh_view *input, *weight, *bias, *out, *mean, *rstd;
} fh_norm;

void fh_emit_normalize(fh_call *call, const fh_norm *norm, fh_normalize_params params);

// A row is the trailing `row_rank` axes, and the weight has its shape. Without a mean, the rows
// were not centred.
typedef struct {
  const fh_view *grad, *input, *mean, *rstd, *weight, *grad_input, *grad_weight, *grad_bias;
} fh_norm_gradients;

void fh_emit_normalize_backward(fh_call *call, const fh_norm_gradients *norm, int row_rank);

// The rank of a row whose shape is `shape`, which must be that of the last axes of `x`; 0 if not.
int fh_expect_row_shape(fh_call *call, const char *name, fh_ints shape, const fh_view *x);

// The same for the shape of a weight, not counting its leading axes of size 1.
int fh_expect_row_like(fh_call *call, const fh_view *weight, const fh_view *x);

// out = (x - mean) * rstd * weight + bias, from known statistics. Each has the rank of `x`, and
// broadcasts to it. A DOUBLE mean keeps its precision, whatever the dtype of `x`.
void fh_emit_standardise(fh_call *call, const fh_view *out, const fh_view *x, const fh_view *mean,
                         const fh_view *rstd, const fh_view *weight, const fh_view *bias);

// The input gradient of a norm whose statistics depend on its input:
//   scale * (grad * weight - (x - mean) * slope - shift)
// The weight may be null. The gradient has the shape of `x`, and the others broadcast to it.
typedef struct {
  const fh_view *grad, *x, *mean, *weight, *scale, *slope, *shift;
} fh_input_gradient;

void fh_emit_input_gradient(fh_call *call, const fh_view *out, const fh_input_gradient *terms);
