// Layer norms of a sum. The sum is not rounded on its way into the norm, in either direction.
#include "ops/norm/residual_norm.ops.h"
#include "plan/expect.h"
#include "plan/normalize.h"
#include "plan/reduce.h"

// alpha * x + other + bias, in a temporary. `bias` and `copy` may be null.
static fh_view emit_sum(fh_call *call, const fh_view *x, double alpha, const fh_view *other,
                        const fh_view *bias, const fh_view *copy) {
  const fh_dtype type = fh_reduce_type(fh_promote(x->dtype, other->dtype));
  const fh_view sum = fh_add_temporary(call, type, x->rank, x->shape);
  fh_emit_mix_residual(call, type, x, other, bias, alpha, &sum, copy);
  return sum;
}

static void emit_norm(fh_call *call, const fh_norm *norm, double eps) {
  const int row_rank = fh_expect_row_like(call, norm->weight, norm->input);
  if (row_rank) fh_emit_normalize(call, norm, (fh_normalize_params){row_rank, true, eps});
}

// The norm's input gradient, plus `extra`, goes to `copy`, and times alpha to `scaled`.
static void emit_gradients(fh_call *call, fh_norm_gradients norm, const fh_view *extra,
                           double alpha, const fh_view *scaled, const fh_view *copy) {
  const fh_view *sum = norm.input;
  const int row_rank = fh_expect_row_like(call, norm.weight, sum);
  fh_view shaped;
  if (!row_rank || !fh_expect_shape_loosely(call, scaled, sum->rank, sum->shape, &shaped)) return;
  norm.grad_input = sum;
  fh_emit_normalize_backward(call, &norm, row_rank);
  fh_emit_pass_gradient(call, sum->dtype, sum, extra, alpha, &shaped, copy);
}

void fh_plan_add_layer_norm(fh_call *call, const fh_add_layer_norm_args *args) {
  const fh_view sum = emit_sum(call, args->x1, 1, args->x2, args->bias, args->x_out);
  emit_norm(call, &(fh_norm){&sum, args->gamma, args->beta, args->y, args->mean, args->rstd},
            args->eps);
}

void fh_plan_deep_norm(fh_call *call, const fh_deep_norm_args *args) {
  const fh_view sum = emit_sum(call, args->x, args->alpha, args->gx, NULL, NULL);
  emit_norm(call, &(fh_norm){&sum, args->gamma, args->beta, args->y, args->mean, args->rstd},
            args->eps);
}

void fh_plan_add_layer_norm_grad(fh_call *call, const fh_add_layer_norm_grad_args *args) {
  const fh_view sum = emit_sum(call, args->x1, 1, args->x2, NULL, NULL);
  const fh_norm_gradients norm = {args->dy,    &sum, args->mean,   args->rstd,
                                  args->gamma, NULL, args->dgamma, args->dbeta};
  emit_gradients(call, norm, args->dsum, 1, args->dx, NULL);
}

void fh_plan_deep_norm_grad(fh_call *call, const fh_deep_norm_grad_args *args) {
  const fh_view sum = emit_sum(call, args->x, args->alpha, args->gx, NULL, NULL);
  const fh_norm_gradients norm = {args->dy,    &sum, args->mean,   args->rstd,
                                  args->gamma, NULL, args->dgamma, args->dbeta};
  emit_gradients(call, norm, NULL, args->alpha, args->dx, args->dgx);
}
