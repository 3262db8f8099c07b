// The products of quantised factors, but for the grouped ones.
#include <inttypes.h>

#include "base/arith.h"
#include "ops/matmul/factors.h"
#include "ops/matmul/linear.h"
#include "ops/matmul/linear.ops.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/quantised.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"

// Without groups, one value may serve the whole tensor.
static bool expect_per_group(fh_call *call, const fh_view *view, const int64_t shape[2],
                             int group_size, fh_view *shaped) {
  if (group_size == 0 && fh_view_count(view) == 1) {
    return fh_expect_broadcast(call, view, 2, shape, shaped);
  }
  return fh_expect_shape_loosely(call, view, 2, shape, shaped);
}

void fh_plan_weight_quant_batch_matmul_v2(fh_call *call,
                                          const fh_weight_quant_batch_matmul_v2_args *args) {
  const int group_size = args->group_size;
  if (group_size < 0 || group_size % FH_QUANT_GROUP_STEP != 0) {
    fh_refuse(call, "groupSize is %d; expected 0 or a positive multiple of %d", group_size,
              FH_QUANT_GROUP_STEP);
    return;
  }
  if (args->y->dtype == ACL_INT8 && !args->quant_scale) fh_refuse_null(call, "quantScale");
  const bool is_microscaled = fh_are_mx_scales(args->antiquant_scale);
  if (args->weight->dtype == ACL_FLOAT && !is_microscaled) {
    fh_expect_dtype(call, args->antiquant_scale, ACL_FLOAT8_E8M0);
  }
  if (is_microscaled || !fh_dtype_in(args->weight->dtype, FH_INTEGERS | FH_DT(INT4))) {
    return fh_emit_linear(
        call, &(fh_linear){args->y, args->x, args->weight, args->bias, args->quant_scale,
                           args->quant_offset, .weight_scale = args->antiquant_scale,
                           args->antiquant_offset, group_size});
  }
  const int64_t k = args->x->shape[args->x->rank - 1], n = fh_linear_columns(args->x, args->weight);
  const int64_t shape[] = {group_size ? fh_ceil_div(k, group_size) : 1, n};
  const bool has_offset = args->antiquant_offset;
  fh_view scale, offset, bias;
  expect_per_group(call, args->antiquant_scale, shape, group_size, &scale);
  if (has_offset) expect_per_group(call, args->antiquant_offset, shape, group_size, &offset);
  if (args->bias) fh_expect_shape_loosely(call, args->bias, 1, &n, &bias);
  fh_emit_linear(call, &(fh_linear){args->y, args->x, args->weight, args->bias ? &bias : NULL,
                                    args->quant_scale, args->quant_offset, .weight_scale = &scale,
                                    has_offset ? &offset : NULL, group_size});
}

void fh_plan_weight_quant_batch_matmul_v3(fh_call *call,
                                          const fh_weight_quant_batch_matmul_v3_args *args) {
  fh_plan_weight_quant_batch_matmul_v2(
      call, &(fh_weight_quant_batch_matmul_v2_args){
                args->x, args->weight, args->antiquant_scale, args->antiquant_offset,
                args->quant_scale, args->quant_offset, args->bias, args->group_size, args->y});
}

static fh_view transposed_if(const fh_view *matrices, bool is_transposed) {
  return is_transposed ? fh_view_transpose(matrices, matrices->rank - 2, matrices->rank - 1)
                       : *matrices;
}

static const fh_view *unless_empty(const fh_view *view) {
  return view && fh_view_count(view) > 0 ? view : NULL;
}

// groupSize holds how many rows, columns and terms share a scale, in 16 bits each.
enum { GROUP_BITS = 16, GROUP_MASK = (1 << GROUP_BITS) - 1 };

// Whether both factors have a floating scale for each block of terms.
static bool has_block_scales(const fh_linear *l, int64_t group_size) {
  const fh_view *rows = l->row_scale, *columns = l->scale;
  if (!rows || rows->rank != l->x->rank || columns->rank != l->weight->rank ||
      rows->dtype != ACL_FLOAT || fh_dtype_size(l->x->dtype) != 1 ||
      fh_dtype_size(l->weight->dtype) != 1) {
    return false;
  }
  return columns->shape[columns->rank - 2] > 1 || group_size >> 2 * GROUP_BITS > 1 ||
         (group_size >> GROUP_BITS & GROUP_MASK) > 1;
}

void fh_plan_quant_matmul_v5(fh_call *call, const fh_quant_matmul_v5_args *args) {
  const fh_view x1 = transposed_if(args->x1, args->transpose_x1);
  const fh_view x2 = transposed_if(args->x2, args->transpose_x2);
  fh_linear linear = {args->out,
                      &x1,
                      &x2,
                      args->bias,
                      args->x2_scale,
                      args->x2_offset,
                      args->x1_scale,
                      .terms_per_scale = args->group_size & GROUP_MASK};
  const fh_view *y_offset = unless_empty(args->y_offset);
  if (unless_empty(args->x1_offset))
    fh_refuse(call, "x1Offset is not implemented; it must be empty");
  if (y_offset) {
    if (x1.dtype != ACL_INT8 || x2.dtype != ACL_INT32 || args->bias) {
      fh_refuse(call, "yOffset is only for INT8 by INT4, without a bias");
    }
    linear.bias = y_offset;
  }
  if (x2.dtype == ACL_FLOAT) fh_expect_dtype(call, args->x2_scale, ACL_FLOAT8_E8M0);
  if (!has_block_scales(&linear, args->group_size)) return fh_emit_linear(call, &linear);
  const int64_t terms = linear.terms_per_scale;
  const fh_view x =
      fh_emit_block_scaled(call, &x1, args->x1_scale, args->group_size >> 2 * GROUP_BITS, terms);
  const fh_view weight = fh_emit_block_scaled(call, &x2, args->x2_scale, terms,
                                              args->group_size >> GROUP_BITS & GROUP_MASK);
  fh_emit_linear(call, &(fh_linear){args->out, &x, &weight, args->bias, .offset = args->x2_offset});
}

void fh_plan_quant_batch_matmul_inplace_add(fh_call *call,
                                            const fh_quant_batch_matmul_inplace_add_args *args) {
  const fh_view product = fh_add_temporary(call, ACL_FLOAT, 2, args->y_ref->shape);
  if (!fh_expect_shape(call, args->y_ref, 2, (int64_t[]){args->x1->shape[0], args->x2->shape[1]})) {
    return;
  }
  fh_plan_quant_matmul_v5(
      call, &(fh_quant_matmul_v5_args){args->x1, args->x2, args->x1_scale, args->x2_scale,
                                       .group_size = args->group_size, .out = &product});
  fh_emit_multiply_add(call, &product, NULL, args->y_ref, args->y_ref);
}

void fh_plan_fused_quant_matmul(fh_call *call, const fh_fused_quant_matmul_args *args) {
  static const fh_activation activations[] = {FH_GELU_TANH, FH_GELU_ERF};
  fh_emit_linear(call, &(fh_linear){args->out, args->x1, args->x2, args->bias, args->x2_scale,
                                    .row_scale = args->x1_scale,
                                    .activation = activations[args->fused_op_type]});
}

void fh_plan_quant_matmul_reduce_sum_weight_nz(
    fh_call *call, const fh_quant_matmul_reduce_sum_weight_nz_args *args) {
  const fh_view x1 = transposed_if(args->x1, args->transpose_x1);
  const fh_view x2 = transposed_if(args->x2, args->transpose_x2);
  const int64_t batches = x1.shape[0], shape[] = {x1.shape[1], x2.shape[2]};
  fh_view out;
  if (args->dims.count != 1 || args->dims.values[0] != 0) fh_refuse(call, "dims must be [0]");
  fh_expect_shape(call, &x2, 3, (int64_t[]){batches, x1.shape[2], shape[1]});
  fh_expect_shape(call, args->x1_scale, 2, x1.shape);
  fh_expect_shape(call, args->x2_scale, 1, &shape[1]);
  if (!fh_expect_shape_loosely(call, args->out, 2, shape, &out)) return;
  if (fh_view_count(&x1) == 0) return fh_emit_zeros(call, &out);
  const fh_view row_scales = fh_emit_as(call, args->x1_scale, ACL_FLOAT);
  const fh_view columns = fh_emit_as(call, args->x2_scale, ACL_FLOAT);
  const fh_view sums = fh_add_temporary(call, ACL_FLOAT, 2, shape);
  for (int64_t i = 0; i < batches && fh_call_ok(call); i++) {
    const fh_view a = fh_view_select(&x1, 0, i), b = fh_view_select(&x2, 0, i);
    fh_view rows = fh_view_select(&row_scales, 0, i);
    rows = fh_view_insert_axis(&rows, 1, 1);
    fh_emit_gemm(call, &(fh_gemm){i + 1 < batches ? &sums : &out, &a, &b, &sums, &rows, &columns,
                                  .alpha = 1, .beta = i > 0});
  }
}
