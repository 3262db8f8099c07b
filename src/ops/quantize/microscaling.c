#include "ops/quantize/microscaling.h"

#include <math.h>

#include "ops/quantize/blocks.h"
#include "ops/quantize/microscaling.ops.h"
#include "ops/quantize/parameters.ops.h"
#include "ops/quantize/scales.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/reduce.h"

// The scales' bytes: in a temporary with a place for each block, and as the two sides of a copy
// between that and the argument.
typedef struct {
  int axis;
  fh_blocks blocks;
  fh_view in_order, in_pairs, given;
} exponents;

static bool expect_exponents(fh_call *call, const fh_view *x, const fh_view *scales, int64_t axis,
                             int64_t block_size, exponents *e) {
  if (!fh_expect_axis(call, "axis", axis, x->rank, &e->axis)) return false;
  e->blocks = fh_cut_into_blocks(x->shape[e->axis], block_size);
  fh_view wanted = fh_view_insert_axis(x, x->rank, 2);
  const int64_t pairs = wanted.shape[e->axis] = (e->blocks.count + 1) / 2;
  if (!fh_expect_shape(call, scales, wanted.rank, wanted.shape)) return false;
  wanted.shape[e->axis] = 2 * pairs;
  e->in_order = fh_add_temporary(call, ACL_UINT8, x->rank, wanted.shape);
  e->given = *scales;
  e->given.dtype = ACL_UINT8;
  e->in_pairs = pairs == 0 ? e->given
                           : fh_run_elements(&e->in_order, e->axis, (fh_block_run){0, 0, pairs, 2});
  return fh_call_ok(call);
}

static void emit_run(fh_call *call, const fh_view *x, const fh_quantised *q, const exponents *e,
                     fh_block_run run) {
  const fh_view numbers = fh_run_elements(x, e->axis, run);
  const fh_view codes = fh_run_elements(&q->codes, e->axis, run);
  const fh_view shared = fh_run_values(&e->in_order, e->axis, run);
  const fh_per_row block = fh_add_per_row(call, ACL_FLOAT, &numbers, x->rank);
  fh_emit_largest(call, &block.values, &numbers);
  fh_emit_shared_exponent(call, &block.values, logb(q->format.highest), &shared, &block.values);
  fh_emit_codes(call, q, &codes, &numbers, (fh_affine){&block.column});
}

void fh_emit_microscaled(fh_call *call, const fh_view *x, fh_mx_tensor out) {
  fh_quantised q;
  exponents e;
  if (!fh_expect_dtype(call, out.y, out.dtype) ||
      !fh_expect_quantised(call, out.y, x, out.rounding, &q) ||
      !expect_exponents(call, x, out.scales, out.axis, out.block_size, &e)) {
    return;
  }
  for (int i = 0; i < e.blocks.run_count; i++) emit_run(call, x, &q, &e, e.blocks.runs[i]);
  const fh_view unpaired =
      fh_view_slice(&e.in_order, e.axis, e.blocks.count, e.blocks.count % 2, 1);
  fh_emit_zeros(call, &unpaired);
  fh_emit_copy(call, &e.given, &e.in_pairs);
  fh_emit_packing(call, &q);
}

void fh_plan_dynamic_mx_quant(fh_call *call, const fh_dynamic_mx_quant_args *args) {
  fh_emit_microscaled(call, args->x,
                      (fh_mx_tensor){args->y, args->dst_type, args->round_mode, args->mxscale,
                                     args->axis, args->block_size});
}

void fh_plan_dynamic_mx_quant_with_dual_axis(fh_call *call,
                                             const fh_dynamic_mx_quant_with_dual_axis_args *args) {
  fh_emit_microscaled(
      call, args->x,
      (fh_mx_tensor){args->y1, args->dst_type, args->round_mode, args->mxscale1, -1, FH_MX_BLOCK});
  fh_emit_microscaled(
      call, args->x,
      (fh_mx_tensor){args->y2, args->dst_type, args->round_mode, args->mxscale2, -2, FH_MX_BLOCK});
}

void fh_plan_anti_mx_quant(fh_call *call, const fh_anti_mx_quant_args *args) {
  const fh_view x = fh_emit_dequantised(call, args->x);
  exponents e;
  if (!fh_expect_dtype(call, args->y, args->dst_type) ||
      !fh_expect_shape(call, args->y, x.rank, x.shape) ||
      !expect_exponents(call, &x, args->mxscale, args->axis, FH_MX_BLOCK, &e)) {
    return;
  }
  fh_emit_copy(call, &e.in_pairs, &e.given);
  for (int i = 0; i < e.blocks.run_count; i++) {
    const fh_block_run run = e.blocks.runs[i];
    const fh_view numbers = fh_run_elements(&x, e.axis, run);
    const fh_view y = fh_run_elements(args->y, e.axis, run);
    const fh_view shared = fh_run_values(&e.in_order, e.axis, run);
    const fh_per_row block = fh_add_per_row(call, ACL_FLOAT, &numbers, x.rank);
    fh_emit_e8m0_number(call, &shared, &block.values);
    fh_emit_rescale(call, &numbers, NULL, &block.column, NULL, NULL, &y);
  }
}
