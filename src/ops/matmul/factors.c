#include "ops/matmul/factors.h"

#include "base/arith.h"
#include "ops/matmul/linear.ops.h"
#include "ops/quantize/blocks.h"
#include "ops/quantize/microscaling.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/reduce.h"

#define CODED (FH_FP4S | FH_DT(HIFLOAT8))

fh_view fh_emit_nibbles(fh_call *call, const fh_view *words, int axis, fh_dtype dtype) {
  fh_view view = *words;
  if (view.shape[axis] > 1 && view.stride[axis] != 1) {
    const fh_view moved = fh_view_move_axis(words, axis, view.rank - 1);
    const fh_view dense = fh_emit_dense(call, &moved);
    view = fh_view_move_axis(&dense, view.rank - 1, axis);
  }
  view.dtype = dtype;
  view.offset *= FH_NIBBLES_IN_WORD;
  for (int i = 0; i < view.rank; i++) view.stride[i] *= view.shape[i] > 1 ? FH_NIBBLES_IN_WORD : 0;
  view.shape[axis] *= FH_NIBBLES_IN_WORD;
  view.stride[axis] = 1;
  return view;
}

// FP4 may be packed along either axis of the matrices.
static fh_view emit_numbers(fh_call *call, const fh_view *codes) {
  if (!fh_dtype_in(codes->dtype, CODED)) return *codes;
  const int last = codes->rank - 1;
  if (codes->stride[last] == 1) return fh_emit_dequantised(call, codes);
  const fh_view turned = fh_view_transpose(codes, last - 1, last);
  const fh_view numbers = fh_emit_dequantised(call, &turned);
  return fh_view_transpose(&numbers, last - 1, last);
}

// BF16 holds these products exactly.
static fh_view emit_unscaled(fh_call *call, const fh_view *codes, const fh_view *scales, int axis) {
  if (!fh_dtype_in(codes->dtype, FH_FP8S | FH_FP4S)) {
    fh_refuse(call, "%s has dtype %s; expected FP8 or FP4, since %s holds MX scales",
              fh_name_of(call, codes).text, fh_dtype_name(codes->dtype),
              fh_name_of(call, scales).text);
    return *codes;
  }
  const fh_view numbers = emit_numbers(call, codes);
  if (!fh_call_ok(call)) return *codes;
  const fh_view out = fh_add_temporary_like(call, ACL_BF16, &numbers);
  fh_emit_from_microscaled(call, &out, &numbers, scales, axis);
  return out;
}

static fh_blocks cut_axis(const fh_view *codes, const fh_view *scales, int axis, int64_t size) {
  const int64_t length = codes->shape[axis];
  return fh_cut_into_blocks(length,
                            size ? size : fh_max(length / fh_max(scales->shape[axis], 1), 1));
}

fh_view fh_emit_block_scaled(fh_call *call, const fh_view *codes, const fh_view *scales,
                             int64_t rows, int64_t columns) {
  const int last = codes->rank - 1;
  const fh_view numbers = emit_numbers(call, codes);
  fh_view table = *scales, wanted = *codes;
  if (!fh_dtype_in(scales->dtype, FH_FLOATS)) fh_expect_dtype(call, scales, ACL_FLOAT);
  if (!fh_call_ok(call)) return *codes;
  while (table.rank < codes->rank) {
    table = fh_view_insert_axis(&table, (int)fh_max(table.rank - 1, 0), 1);
  }
  const fh_blocks down = cut_axis(codes, &table, last - 1, rows);
  const fh_blocks across = cut_axis(codes, &table, last, columns);
  wanted.shape[last - 1] = down.count;
  wanted.shape[last] = across.count;
  if (fh_view_count(codes) > 0 && !fh_expect_shape(call, &table, wanted.rank, wanted.shape)) {
    return *codes;
  }
  const fh_view out = fh_add_temporary_like(call, ACL_FLOAT, &numbers);
  for (int i = 0; i < down.run_count && fh_view_count(codes) > 0; i++) {
    for (int j = 0; j < across.run_count; j++) {
      const fh_view from = fh_block_elements(&numbers, down.runs[i], across.runs[j]);
      const fh_view to = fh_block_elements(&out, down.runs[i], across.runs[j]);
      const fh_view values = fh_block_values(&table, down.runs[i], across.runs[j]);
      const fh_view factors = fh_as_column(&values, &from);
      fh_emit_multiply_add(call, &from, &factors, NULL, &to);
    }
  }
  return out;
}

// npu_convert_weight_to_int4pack leaves eight FP4 numbers in a FLOAT, along K or along N.
static fh_view emit_weight_codes(fh_call *call, const fh_linear *l) {
  const fh_view *weight = l->weight;
  if (weight->dtype != ACL_FLOAT) return *weight;
  const bool is_along_n = weight->shape[weight->rank - 2] == l->x->shape[l->x->rank - 1];
  return fh_emit_nibbles(call, weight, weight->rank - 2 + is_along_n, ACL_FLOAT4_E2M1);
}

static fh_view emit_weight(fh_call *call, fh_linear *l) {
  const bool is_weight_only =
      l->weight_scale && !fh_dtype_in(l->weight->dtype, FH_HALVES) &&
      (fh_are_mx_scales(l->weight_scale) || fh_dtype_in(l->weight->dtype, CODED | FH_FP8S));
  if (!is_weight_only && !fh_are_mx_scales(l->scale)) return emit_numbers(call, l->weight);
  const fh_view **given = is_weight_only ? &l->weight_scale : &l->scale, *scales = *given;
  *given = NULL;
  const fh_view codes = emit_weight_codes(call, l);
  if (!fh_are_mx_scales(scales))
    return fh_emit_block_scaled(call, &codes, scales, l->terms_per_scale, 0);
  if (l->terms_per_scale) {
    fh_expect_range(call, "the size of an MX block", l->terms_per_scale, FH_MX_BLOCK, FH_MX_BLOCK);
  }
  return emit_unscaled(call, &codes, scales, -2);
}

void fh_emit_plain_factors(fh_call *call, fh_linear *l, fh_factors *decoded) {
  if (!fh_call_ok(call)) return;
  const bool is_microscaled = fh_are_mx_scales(l->row_scale);
  decoded->x =
      is_microscaled ? emit_unscaled(call, l->x, l->row_scale, -1) : emit_numbers(call, l->x);
  if (is_microscaled) l->row_scale = NULL;
  decoded->weight = emit_weight(call, l);
  l->x = &decoded->x;
  l->weight = &decoded->weight;
  if (fh_are_mx_scales(l->weight_scale)) fh_expect_dtype(call, l->weight_scale, ACL_FLOAT);
}
