#include "ops/norm/layer_norm.ops.h"
#include "plan/expect.h"
#include "plan/normalize.h"

// The rank of a row, or 0 if the call is refused.
static int expect_rows(fh_call *call, const fh_view *x, fh_ints shape, const fh_view *weight,
                       const fh_view *bias) {
  const int rank = fh_expect_row_shape(call, "shape", shape, x);
  if (rank && weight) fh_expect_shape(call, weight, rank, shape.values);
  if (rank && bias) fh_expect_shape(call, bias, rank, shape.values);
  return rank;
}

void fh_plan_layer_norm(fh_call *call, const fh_layer_norm_args *args) {
  const int row_rank = expect_rows(call, args->x, args->shape, args->weight, args->bias);
  if (!row_rank) return;
  const fh_norm norm = {args->x, args->weight, args->bias, args->out, args->mean, args->rstd};
  fh_emit_normalize(call, &norm, (fh_normalize_params){row_rank, true, args->eps});
}

void fh_plan_layer_norm_backward(fh_call *call, const fh_layer_norm_backward_args *args) {
  const int row_rank = expect_rows(call, args->x, args->shape, args->weight, args->bias);
  if (!row_rank) return;
  const fh_norm_gradients norm = {args->grad_out,    args->x,        args->mean,
                                  args->rstd,        args->weight,   args->grad_input,
                                  args->grad_weight, args->grad_bias};
  fh_emit_normalize_backward(call, &norm, row_rank);
}
