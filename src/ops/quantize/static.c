#include "ops/quantize/codes.h"
#include "ops/quantize/parameters.h"
#include "ops/quantize/parameters.ops.h"
#include "ops/quantize/scales.h"
#include "ops/quantize/static.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"

void fh_plan_quantize(fh_call *call, const fh_quantize_args *args) {
  fh_quantised q;
  if (fh_expect_dtype(call, args->out, args->dtype) &&
      fh_expect_quantised_as(call, args->out, args->dtype, args->x, FH_RINT, &q)) {
    fh_emit_along_axis(call, &q, args->x, (fh_affine){args->scales, args->zero_points, true},
                       args->axis);
  }
}

void fh_plan_ascend_quant_v3(fh_call *call, const fh_ascend_quant_v3_args *args) {
  fh_quantised q;
  if (fh_expect_dtype(call, args->y, args->dst_type) &&
      fh_expect_quantised(call, args->y, args->x, args->round_mode, &q)) {
    fh_emit_along_axis(call, &q, args->x, (fh_affine){args->scale, args->offset}, args->axis);
  }
}

void fh_plan_ascend_anti_quant(fh_call *call, const fh_ascend_anti_quant_args *args) {
  const fh_view x = fh_emit_dequantised(call, args->x);
  const fh_factor scale = fh_along_axis(call, args->scale, &x, -1);
  const fh_factor offset = fh_along_axis(call, args->offset, &x, -1);
  if (fh_expect_dtype(call, args->y, args->dst_type) &&
      fh_expect_shape(call, args->y, x.rank, x.shape)) {
    fh_emit_rescale(call, &x, fh_if_given(&offset), &scale.view, NULL, NULL, args->y);
  }
}

void fh_plan_group_quant(fh_call *call, const fh_group_quant_args *args) {
  const fh_view *x = args->x;
  fh_quantised q;
  if (!fh_expect_dtype(call, args->y, args->dst_type) ||
      !fh_expect_quantised(call, args->y, x, FH_RINT, &q)) {
    return;
  }
  const fh_groups groups = fh_emit_groups(call, args->group_index, false, x, 1);
  const fh_factor scale = fh_emit_for_each_group(call, args->scale, &groups, x);
  const fh_factor offset = fh_along_axis(call, args->offset, x, -1);
  fh_emit_quantised(call, &q, x, (fh_affine){fh_if_given(&scale), fh_if_given(&offset)});
}

void fh_plan_quant_max(fh_call *call, const fh_quant_max_args *args) {
  const fh_view *x = args->x;
  fh_view scale, largest;
  fh_quantised q;
  if (fh_expect_dtype_code(call, args->y, args->dst_type) &&
      fh_expect_quantised(call, args->y, x, FH_RINT, &q) &&
      fh_expect_shape_loosely(call, args->scale, 0, x->shape, &scale) &&
      fh_expect_shape_loosely(call, args->amax, 0, x->shape, &largest)) {
    fh_emit_largest(call, &largest, x);
    fh_emit_quantised(call, &q, x, (fh_affine){&scale});
  }
}

void fh_plan_grouped_quant_max(fh_call *call, const fh_grouped_quant_max_args *args) {
  const fh_view *x = args->x;
  const int64_t *count = args->group_list->shape;
  fh_quantised q;
  if (!fh_expect_dtype_code(call, args->y, args->dst_type) ||
      !fh_expect_quantised(call, args->y, x, FH_RINT, &q) ||
      !fh_expect_shape(call, args->scale, 1, count) ||
      !fh_expect_shape(call, args->amax, 1, count)) {
    return;
  }
  if (fh_view_count(x) == 0) return fh_emit_zeros(call, args->amax);
  const fh_groups groups = fh_emit_groups(call, args->group_list, false, x, 1);
  const fh_factor scale = fh_emit_for_each_group(call, args->scale, &groups, x);
  if (!fh_call_ok(call)) return;
  const fh_view in_row = fh_add_temporary(call, ACL_FLOAT, 1, x->shape);
  const fh_view in_group = fh_add_temporary(call, ACL_FLOAT, 2, (int64_t[]){*count, x->shape[0]});
  const fh_view numbers = fh_ramp(*count, 0, 1), wanted = fh_view_insert_axis(&numbers, 1, 1);
  fh_emit_largest(call, &in_row, x);
  fh_emit_keep_in_group(call, &in_row, &groups.of_row, &wanted, &in_group);
  fh_emit_largest(call, args->amax, &in_group);
  fh_emit_quantised(call, &q, x, (fh_affine){&scale.view});
}

void fh_plan_dequant_bias(fh_call *call, const fh_dequant_bias_args *args) {
  const fh_view *x = args->x;
  const fh_factor weights = fh_along_axis(call, args->weight_scale, x, -1);
  const fh_factor rows = fh_for_each_row(call, args->activate_scale, x);
  const fh_factor bias = fh_along_axis(call, args->bias, x, -1);
  if (fh_expect_dtype_code(call, args->out, args->output_dtype) &&
      fh_expect_shape(call, args->out, x->rank, x->shape)) {
    fh_emit_rescaled(call, args->out, x, &weights, &rows, &bias);
  }
}

void fh_plan_trans_quant_param_v3(fh_call *call, const fh_trans_quant_param_v3_args *args) {
  fh_view bits = *args->scale;
  bits.dtype = ACL_INT32;
  fh_emit_pack_scale(call, &bits, args->offset, args->round_mode, args->out);
}

// ---- Quantising and dequantising at once, for training

void fh_plan_fake_quant_per_channel_affine_cachemask(
    fh_call *call, const fh_fake_quant_per_channel_affine_cachemask_args *args) {
  const fh_view *x = args->self;
  const fh_factor scale = fh_along_axis(call, args->scale, x, args->axis);
  const fh_factor zero = fh_along_axis(call, args->zero_point, x, args->axis);
  if (fh_expect_range(call, "quantMax", args->quant_max, args->quant_min, INT64_MAX) &&
      fh_expect_shape(call, args->out, x->rank, x->shape)) {
    fh_emit_fake_quantise(call, fh_compute_type(x->dtype), x, &scale.view, &zero.view,
                          fh_dtype_is_float(zero.view.dtype), (double)args->quant_min,
                          (double)args->quant_max, args->out, args->mask);
  }
}

void fh_plan_fake_quant_per_tensor_affine_cachemask(
    fh_call *call, const fh_fake_quant_per_tensor_affine_cachemask_args *args) {
  const fh_view *x = args->self;
  fh_view scale, zero;
  if (!fh_expect_shape_loosely(call, args->scale, 0, x->shape, &scale) ||
      !fh_expect_shape_loosely(call, args->zero_point, 0, x->shape, &zero) ||
      !fh_expect_shape(call, args->out, x->rank, x->shape) ||
      !fh_expect_shape(call, args->mask, x->rank, x->shape)) {
    return;
  }
  if (args->fake_quant_enabled < 1) {
    fh_emit_convert(call, args->out, x);
    return fh_emit_fill(call, args->mask, fh_number_from_integer(1));
  }
  fh_plan_fake_quant_per_channel_affine_cachemask(
      call, &(fh_fake_quant_per_channel_affine_cachemask_args){
                x, &scale, &zero, 0, args->quant_min, args->quant_max, args->out, args->mask});
}
