#include <math.h>

#include "ops/quantize/blocks.h"
#include "ops/quantize/dynamic.ops.h"
#include "ops/quantize/parameters.h"
#include "ops/quantize/scales.h"
#include "ops/quantize/scales.ops.h"
#include "plan/expect.h"
#include "plan/reduce.h"

enum { PER_TOKEN, PER_TENSOR, PER_CHANNEL };

void fh_plan_dynamic_quant_v3(fh_call *call, const fh_dynamic_quant_v3_args *args) {
  const int last = args->x->rank - 1;
  if (!args->is_symmetrical && !args->offset) fh_refuse_null(call, "offset");
  if (args->quant_mode == PER_CHANNEL && (last == 0 || args->group_index)) {
    fh_refuse(call,
              "quantMode is \"perchannel\", which needs x of rank 2 or more, and no groupIndex");
  }
  fh_quantised q;
  if (!fh_expect_dtype(call, args->y, args->dst_type) ||
      !fh_expect_quantised(call, args->y, args->x, FH_RINT, &q)) {
    return;
  }
  const fh_groups groups = fh_emit_groups(call, args->group_index, false, args->x, last);
  const fh_factor smooth =
      args->quant_mode == PER_CHANNEL
          ? fh_along_axis(call, args->smooth_scales, args->x, -2)
          : fh_emit_for_each_group(call, args->smooth_scales, &groups, args->x);
  fh_view x = fh_emit_smoothed(call, args->x, &smooth);
  fh_quantised in_rows = q;
  if (args->quant_mode == PER_CHANNEL) {
    x = fh_view_transpose(&x, last - 1, last);
    in_rows.codes = fh_view_transpose(&q.codes, last - 1, last);
  }
  const fh_row_scales rows = {args->scale, args->is_symmetrical ? NULL : args->offset,
                              args->quant_mode == PER_TENSOR ? 0 : last};
  fh_emit_dynamic_codes(call, &in_rows, &x, rows);
  fh_emit_packing(call, &q);
}

void fh_plan_dynamic_quant_v2(fh_call *call, const fh_dynamic_quant_v2_args *args) {
  fh_plan_dynamic_quant_v3(
      call,
      &(fh_dynamic_quant_v3_args){args->x, args->smooth_scales, args->group_index, args->dst_type,
                                  !args->offset, PER_TOKEN, args->y, args->scale, args->offset});
}

void fh_plan_dynamic_quant(fh_call *call, const fh_dynamic_quant_args *args) {
  fh_plan_dynamic_quant_v2(call, &(fh_dynamic_quant_v2_args){args->x, args->smooth_scales, NULL,
                                                             args->y->dtype, args->y, args->scale});
}

// ---- A scale for each block of a matrix

static fh_view elements_of(const fh_view *matrix, fh_block_run down, fh_block_run across) {
  const fh_view bands = fh_run_elements(matrix, matrix->rank - 2, down);
  return fh_run_elements(&bands, matrix->rank - 1, across);
}

static void emit_blocks(fh_call *call, const fh_dynamic_block_quant_args *args,
                        const fh_quantised *q, fh_block_run down, fh_block_run across) {
  const int rank = args->x->rank;
  const fh_view x = elements_of(args->x, down, across),
                codes = elements_of(&q->codes, down, across);
  const fh_view band = fh_run_values(args->scale, rank - 2, down);
  const fh_view scale = fh_run_values(&band, rank - 1, across);
  const fh_per_row block = fh_add_per_row(call, ACL_FLOAT, &x, rank);
  fh_emit_largest(call, &block.values, &x);
  fh_emit_symmetric_scale(call, &block.values, q->format.highest, 1 / fabs(args->min_scale), false,
                          &scale, &block.values);
  fh_emit_codes(call, q, &codes, &x, (fh_affine){&block.column, NULL, true});
}

void fh_plan_dynamic_block_quant(fh_call *call, const fh_dynamic_block_quant_args *args) {
  const fh_view *x = args->x;
  const fh_blocks down = fh_cut_into_blocks(x->shape[x->rank - 2], args->row_block_size);
  const fh_blocks across = fh_cut_into_blocks(x->shape[x->rank - 1], args->col_block_size);
  fh_view wanted = *x;
  wanted.shape[x->rank - 2] = down.count;
  wanted.shape[x->rank - 1] = across.count;
  if (!(args->min_scale >= 0))
    fh_refuse(call, "minScale is %g; expected 0 or more", args->min_scale);
  fh_quantised q;
  if (!fh_expect_dtype(call, args->y, args->dst_type) ||
      !fh_expect_quantised(call, args->y, x, FH_RINT, &q) ||
      !fh_expect_shape(call, args->scale, wanted.rank, wanted.shape)) {
    return;
  }
  for (int i = 0; i < down.run_count; i++) {
    for (int j = 0; j < across.run_count; j++)
      emit_blocks(call, args, &q, down.runs[i], across.runs[j]);
  }
}
