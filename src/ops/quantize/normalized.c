#include <inttypes.h>

#include "ops/quantize/microscaling.h"
#include "ops/quantize/normalized.ops.h"
#include "ops/quantize/parameters.h"
#include "ops/quantize/scales.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/normalize.h"

static fh_view emit_norm(fh_call *call, const fh_view *x, const fh_view *gamma, const fh_view *beta,
                         double epsilon, const fh_view *rstd) {
  const int row_rank = fh_expect_row_like(call, gamma, x);
  const fh_factor weight = fh_along_axis(call, gamma, x, -1),
                  bias = fh_along_axis(call, beta, x, -1);
  const fh_view out = fh_add_floats_like(call, x);
  if (fh_call_ok(call)) {
    fh_emit_normalize(call, &(fh_norm){x, &weight.view, fh_if_given(&bias), &out, .rstd = rstd},
                      (fh_normalize_params){.row_rank = row_rank, .epsilon = epsilon});
  }
  return out;
}

// Returns the sum before it is rounded into `out`.
static fh_view emit_sum(fh_call *call, const fh_view *x1, const fh_view *x2, const fh_view *out) {
  const fh_view sum = fh_add_floats_like(call, x1);
  if (fh_expect_shape(call, x2, x1->rank, x1->shape)) fh_emit_sum_twice(call, x1, x2, &sum, out);
  return sum;
}

static void emit_static(fh_call *call, const fh_view *y, const fh_view *x, fh_affine affine) {
  fh_quantised q;
  if (fh_expect_quantised(call, y, x, FH_RINT, &q)) fh_emit_along_axis(call, &q, x, affine, -1);
}

void fh_plan_rms_norm_quant_v3(fh_call *call, const fh_rms_norm_quant_v3_args *args) {
  const fh_view x = emit_norm(call, args->x, args->gamma, args->beta, args->epsilon, args->rstd);
  emit_static(call, args->y, &x, (fh_affine){args->scale, args->offset, args->div_mode});
}

void fh_plan_add_rms_norm_quant_v2(fh_call *call, const fh_add_rms_norm_quant_v2_args *args) {
  const fh_view sum = emit_sum(call, args->x1, args->x2, args->x_out);
  const fh_view x = emit_norm(call, &sum, args->gamma, args->beta, args->epsilon, NULL);
  emit_static(call, args->y1, &x, (fh_affine){args->scales1, args->zero_points1, args->div_mode});
  if (args->y2) {
    emit_static(call, args->y2, &x, (fh_affine){args->scales2, args->zero_points2, args->div_mode});
  }
  if (args->rms_norm_out && fh_expect_shape(call, args->rms_norm_out, x.rank, x.shape)) {
    fh_emit_convert(call, args->rms_norm_out, &x);
  }
}

static void emit_dynamic(fh_call *call, const fh_view *x, const fh_view *smooth_scale,
                         const fh_view *y, const fh_view *scale) {
  fh_quantised q;
  if (!y || !scale) {
    fh_refuse_null(call, "an output that is wanted");
  } else if (fh_expect_quantised(call, y, x, FH_RINT, &q)) {
    const fh_factor smooth = fh_along_axis(call, smooth_scale, x, -1);
    const fh_view smoothed = fh_emit_smoothed(call, x, &smooth);
    fh_emit_per_token(call, &q, &smoothed, scale);
  }
}

void fh_plan_add_rms_norm_dynamic_quant_v2(fh_call *call,
                                           const fh_add_rms_norm_dynamic_quant_v2_args *args) {
  const bool by_default[] = {true, args->smooth_scale1 && args->smooth_scale2};
  const fh_bools wanted = args->output_mask.count ? args->output_mask : (fh_bools){2, by_default};
  if (wanted.count != 2) {
    fh_refuse(call, "outputMask has %" PRId64 " values; expected 2", wanted.count);
    return;
  }
  const fh_view sum = emit_sum(call, args->x1, args->x2, args->x_out);
  const fh_view x = emit_norm(call, &sum, args->gamma, args->beta, args->epsilon, NULL);
  if (wanted.values[0]) emit_dynamic(call, &x, args->smooth_scale1, args->y1, args->scale1);
  if (wanted.values[1]) emit_dynamic(call, &x, args->smooth_scale2, args->y2, args->scale2);
}

void fh_plan_rms_norm_dynamic_mx_quant(fh_call *call,
                                       const fh_rms_norm_dynamic_mx_quant_args *args) {
  const fh_view x = emit_norm(call, args->x, args->gamma, args->beta, args->epsilon, args->rstd);
  fh_emit_microscaled(call, &x,
                      (fh_mx_tensor){args->y, args->dst_type, args->round_mode, args->mxscale, -1,
                                     FH_MX_BLOCK, args->scale_alg});
}

void fh_plan_add_rms_norm_dynamic_mx_quant(fh_call *call,
                                           const fh_add_rms_norm_dynamic_mx_quant_args *args) {
  const fh_view sum = emit_sum(call, args->x1, args->x2, args->x_out);
  fh_plan_rms_norm_dynamic_mx_quant(
      call, &(fh_rms_norm_dynamic_mx_quant_args){
                &sum, args->gamma, args->beta, args->epsilon, args->scale_alg, args->round_mode,
                args->dst_type, args->output_rstd, args->y, args->mxscale, args->rstd});
}
