#include <math.h>

#include "ops/quantize/blocks.h"
#include "ops/quantize/dynamic.ops.h"
#include "ops/quantize/grouped_blocks.h"
#include "ops/quantize/parameters.h"
#include "ops/quantize/scales.h"
#include "ops/quantize/scales.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/indexing.h"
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

static bool expect_min_scale(fh_call *call, double min_scale) {
  return min_scale >= 0 || fh_refuse(call, "minScale is %g; expected 0 or more", min_scale);
}

static void emit_blocks(fh_call *call, const fh_dynamic_block_quant_args *args,
                        const fh_quantised *q, fh_block_run down, fh_block_run across) {
  const int rank = args->x->rank;
  const fh_view x = fh_block_elements(args->x, down, across),
                codes = fh_block_elements(&q->codes, down, across);
  const fh_view scale = fh_block_values(args->scale, down, across);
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
  fh_quantised q;
  if (!expect_min_scale(call, args->min_scale) || !fh_expect_dtype(call, args->y, args->dst_type) ||
      !fh_expect_quantised(call, args->y, x, FH_RINT, &q) ||
      !fh_expect_shape(call, args->scale, wanted.rank, wanted.shape)) {
    return;
  }
  for (int i = 0; i < down.run_count; i++) {
    for (int j = 0; j < across.run_count; j++)
      emit_blocks(call, args, &q, down.runs[i], across.runs[j]);
  }
}

void fh_plan_grouped_dynamic_block_quant_v2(fh_call *call,
                                            const fh_grouped_dynamic_block_quant_v2_args *args) {
  const fh_view *x = args->x;
  const int down = x->rank - 2, last = x->rank - 1;
  const fh_blocks across = fh_cut_into_blocks(x->shape[last], args->col_block_size);
  fh_view wanted = *x;
  wanted.shape[down] = x->shape[down] / args->row_block_size + args->group_list->shape[0];
  wanted.shape[last] = across.count;
  fh_quantised q;
  if (!expect_min_scale(call, args->min_scale) || !fh_expect_dtype(call, args->y, args->dst_type) ||
      !fh_expect_quantised(call, args->y, x, FH_RINT, &q) ||
      !fh_expect_shape(call, args->scale, wanted.rank, wanted.shape)) {
    return;
  }
  if (fh_view_count(x) == 0) return fh_emit_zeros(call, args->scale);
  const fh_view blocks =
      fh_emit_blocks_of_rows(call, args->group_list, x->shape[down], args->row_block_size, 1);
  for (int i = 0; i < across.run_count; i++) {
    const fh_view numbers = fh_run_elements(x, last, across.runs[i]);
    const fh_view codes = fh_run_elements(&q.codes, last, across.runs[i]);
    const fh_view scale = fh_run_values(args->scale, last, across.runs[i]);
    const fh_view largest = fh_add_floats_like(call, &scale);
    const fh_per_row row = fh_add_per_row(call, ACL_FLOAT, &numbers, x->rank);
    fh_emit_largest(call, &row.values, &numbers);
    fh_emit_largest_by_block(call, &largest, &row.values, down, &blocks);
    fh_emit_symmetric_scale(call, &largest, q.format.highest, 1 / fabs(args->min_scale), false,
                            &scale, &largest);
    const fh_view divisors = fh_emit_taken(call, &largest, down, &blocks);
    const fh_view column = fh_as_column(&divisors, &numbers);
    fh_emit_codes(call, &q, &codes, &numbers, (fh_affine){&column, NULL, true});
  }
}
