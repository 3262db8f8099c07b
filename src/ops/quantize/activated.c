#include "ops/elementwise/activation.ops.h"
#include "ops/elementwise/gated.ops.h"
#include "ops/elementwise/halves.h"
#include "ops/quantize/activated.ops.h"
#include "ops/quantize/microscaling.h"
#include "ops/quantize/parameters.h"
#include "ops/quantize/scales.h"
#include "plan/convert.h"
#include "plan/expect.h"

enum { STATIC, DYNAMIC };
enum { PLAIN, CLIPPED_ALTERNATE, CLIPPED_HALVES };

void fh_plan_gelu_quant(fh_call *call, const fh_gelu_quant_args *args) {
  if (args->quant_mode == DYNAMIC && !args->out_scale) fh_refuse_null(call, "outScale");
  fh_quantised q;
  if (!fh_expect_dtype(call, args->y, args->dst_type) ||
      !fh_expect_quantised(call, args->y, args->self, FH_RINT, &q)) {
    return;
  }
  const fh_view x = fh_add_floats_like(call, args->self);
  fh_plan_gelu_v2(call, &(fh_gelu_v2_args){args->self, args->approximate, &x});
  if (args->quant_mode == STATIC) {
    return fh_emit_along_axis(call, &q, &x, (fh_affine){args->input_scale, args->input_offset}, -1);
  }
  const fh_factor smooth = fh_along_axis(call, args->input_scale, &x, -1);
  const fh_view smoothed = fh_emit_smoothed(call, &x, &smooth);
  fh_emit_per_token(call, &q, &smoothed, args->out_scale);
}

typedef struct {
  int64_t dim;
  bool activate_left;
  int64_t mode;
  double limit, alpha, bias;
} swiglu;

static bool emit_swiglu(fh_call *call, const fh_view *x, swiglu unit, fh_view *out) {
  fh_halves in;
  const bool is_cut = unit.mode == CLIPPED_ALTERNATE
                          ? fh_expect_alternate_halves(call, x, unit.dim, &in)
                          : fh_expect_halves(call, x, unit.dim, unit.activate_left, &in);
  if (!is_cut) return false;
  *out = fh_add_floats_like(call, &in.gate);
  if (unit.mode == PLAIN) {
    fh_emit_silu_gate(call, ACL_FLOAT, &in.gate, &in.value, out);
  } else {
    fh_emit_clipped_gate(call, ACL_FLOAT, &in.gate, &in.value, unit.alpha, unit.limit, unit.bias,
                         out);
  }
  return fh_call_ok(call);
}

// `given` has an entry for each group. A static mode finds no scale, and gives zeros.
static void emit_in_groups(fh_call *call, const fh_quantised *q, const fh_view *x, int64_t mode,
                           const fh_groups *groups, fh_affine given, fh_row_scales found) {
  const fh_factor scale = fh_emit_for_each_group(call, given.scale, groups, x);
  if (mode == STATIC) {
    const fh_factor offset = fh_emit_for_each_group(call, given.offset, groups, x);
    fh_emit_quantised(call, q, x,
                      (fh_affine){fh_if_given(&scale), fh_if_given(&offset), given.divides});
    return fh_emit_zeros(call, found.scale);
  }
  const fh_view smoothed = fh_emit_smoothed(call, x, &scale);
  fh_emit_dynamic_codes(call, q, &smoothed, found);
  fh_emit_packing(call, q);
}

void fh_plan_swi_glu_quant_v2(fh_call *call, const fh_swi_glu_quant_v2_args *args) {
  fh_view x;
  fh_quantised q;
  if ((args->dst_type != ACL_INT4 && !fh_expect_dtype(call, args->y, args->dst_type)) ||
      !emit_swiglu(call, args->x, (swiglu){-1, args->activate_left}, &x) ||
      !fh_expect_quantised_as(call, args->y, args->dst_type, &x, FH_RINT, &q)) {
    return;
  }
  const int rank = x.rank - 1;
  const fh_groups groups = fh_emit_groups(call, args->group_index, args->group_list_type, &x, rank);
  emit_in_groups(call, &q, &x, args->quant_mode, &groups,
                 (fh_affine){args->smooth_scales, args->offsets},
                 (fh_row_scales){args->scale, .rank = rank, .is_inverse = true});
}

static fh_view emit_dequantised(fh_call *call, const fh_dequant_swiglu_quant_v2_args *args,
                                const fh_groups *groups) {
  const fh_view *x = args->x;
  if (!args->weight_scale && !args->activation_scale && !args->bias) return *x;
  const fh_factor weights = fh_emit_for_each_group(call, args->weight_scale, groups, x);
  const fh_factor rows = fh_for_each_row(call, args->activation_scale, x);
  const fh_factor bias = fh_emit_for_each_group(call, args->bias, groups, x);
  const fh_view out = fh_add_floats_like(call, x);
  fh_emit_rescaled(call, &out, x, &weights, &rows, &bias);
  return out;
}

void fh_plan_dequant_swiglu_quant_v2(fh_call *call, const fh_dequant_swiglu_quant_v2_args *args) {
  const int rank = args->x->rank - 1;
  int axis;
  if (!fh_expect_axis(call, "activateDim", args->activate_dim, args->x->rank, &axis)) return;
  if (args->group_index && axis != rank) {
    fh_refuse(call, "groupIndex must be null unless activateDim is the last axis");
    return;
  }
  const fh_groups groups = fh_emit_groups(call, args->group_index, true, args->x, rank);
  const fh_view input = emit_dequantised(call, args, &groups);
  const swiglu unit = {
      axis,          args->activate_left, args->swiglu_mode, args->clamp_limit, args->glu_alpha,
      args->glu_bias};
  fh_view x;
  fh_quantised q;
  if (fh_expect_dtype(call, args->y, args->dst_type) && emit_swiglu(call, &input, unit, &x) &&
      fh_expect_quantised(call, args->y, &x, args->round_mode, &q)) {
    emit_in_groups(call, &q, &x, args->quant_mode, &groups,
                   (fh_affine){args->quant_scale, args->quant_offset, true},
                   (fh_row_scales){args->scale, .rank = rank});
  }
}

void fh_plan_swiglu_mx_quant(fh_call *call, const fh_swiglu_mx_quant_args *args) {
  const swiglu unit = {args->activate_dim, args->activate_left, args->swiglu_mode,
                       args->clamp_limit,  args->glu_alpha,     args->glu_bias};
  fh_view x;
  if (!emit_swiglu(call, args->x, unit, &x)) return;
  fh_emit_microscaled(call, &x,
                      (fh_mx_tensor){args->y, args->dst_type, args->round_mode, args->mxscale,
                                     args->axis, FH_MX_BLOCK, args->scale_alg});
}

void fh_plan_swiglu_mx_quant_with_dual_axis(fh_call *call,
                                            const fh_swiglu_mx_quant_with_dual_axis_args *args) {
  fh_view x;
  if (!emit_swiglu(call, args->x, (swiglu){-1, args->activate_left}, &x)) return;
  fh_emit_dual_microscaled(
      call, &x,
      (fh_mx_tensor){args->y1, args->dst_type, args->round_mode, args->mxscale1, -1, FH_MX_BLOCK,
                     args->scale_alg, args->group_index},
      args->y2, args->mxscale2);
}

void fh_plan_swiglu_backward_mx_quant_with_dual_axis(
    fh_call *call, const fh_swiglu_backward_mx_quant_with_dual_axis_args *args) {
  const fh_view x_grad = fh_add_floats_like(call, args->x);
  fh_halves in, grads;
  if (!fh_expect_halves(call, args->x, -1, args->activate_left, &in) ||
      !fh_expect_halves(call, &x_grad, -1, args->activate_left, &grads) ||
      !fh_expect_shape(call, args->y_grad, in.gate.rank, in.gate.shape)) {
    return;
  }
  fh_emit_silu_gate_gradients(call, ACL_FLOAT, args->y_grad, &in.gate, &in.value, &grads.gate,
                              &grads.value);
  fh_emit_dual_microscaled(
      call, &x_grad,
      (fh_mx_tensor){args->y1, args->dst_type, args->round_mode, args->mxscale1, -1, FH_MX_BLOCK,
                     args->scale_alg, args->group_index},
      args->y2, args->mxscale2);
}
