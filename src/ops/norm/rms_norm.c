#include "ops/norm/rms_norm.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/normalize.h"

void fh_plan_rms_norm(fh_call *call, const fh_rms_norm_args *args) {
  const int row_rank = fh_expect_row_like(call, args->gamma, args->x);
  if (!row_rank) return;
  const fh_norm norm = {args->x, args->gamma, .out = args->y, .rstd = args->rstd};
  fh_emit_normalize(call, &norm, (fh_normalize_params){row_rank, false, args->eps});
}

void fh_plan_add_rms_norm(fh_call *call, const fh_add_rms_norm_args *args) {
  const fh_view *x1 = args->x1, *x2 = args->x2;
  fh_view sum;
  if (!fh_expect_shape_loosely(call, args->x_out, x1->rank, x1->shape, &sum)) return;
  fh_emit_add_residual(call, fh_compute_type(fh_promote(x1->dtype, x2->dtype)), x1, x2, &sum);
  fh_plan_rms_norm(call, &(fh_rms_norm_args){&sum, args->gamma, args->eps, args->y, args->rstd});
}

void fh_plan_inplace_add_rms_norm(fh_call *call, const fh_inplace_add_rms_norm_args *args) {
  fh_plan_add_rms_norm(call, &(fh_add_rms_norm_args){args->x1, args->x2, args->gamma, args->eps,
                                                     args->x1, args->rstd, args->x2});
}

void fh_plan_add_rms_norm_cast(fh_call *call, const fh_add_rms_norm_cast_args *args) {
  fh_plan_add_rms_norm(call, &(fh_add_rms_norm_args){args->x1, args->x2, args->gamma, args->eps,
                                                     args->y1, args->rstd, args->x_out});
  if (fh_expect_shape(call, args->y2, args->y1->rank, args->y1->shape))
    fh_emit_convert(call, args->y2, args->y1);
}

void fh_plan_gemma_rms_norm(fh_call *call, const fh_gemma_rms_norm_args *args) {
  const fh_view *gamma = args->gamma;
  const fh_dtype type = fh_compute_type(fh_promote(args->x->dtype, gamma->dtype));
  const fh_view weight = fh_add_temporary(call, type, gamma->rank, gamma->shape);
  fh_emit_add_one(call, type, gamma, &weight);
  fh_plan_rms_norm(call, &(fh_rms_norm_args){args->x, &weight, args->eps, args->y, args->rstd});
}

void fh_plan_rms_norm_grad(fh_call *call, const fh_rms_norm_grad_args *args) {
  const int row_rank = fh_expect_row_like(call, args->gamma, args->x);
  if (!row_rank) return;
  const fh_norm_gradients norm = {args->dy,    args->x,  NULL,        args->rstd,
                                  args->gamma, args->dx, args->dgamma};
  fh_emit_normalize_backward(call, &norm, row_rank);
}
