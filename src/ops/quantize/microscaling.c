#include "ops/quantize/microscaling.h"

#include "ops/quantize/blocks.h"
#include "ops/quantize/grouped_blocks.h"
#include "ops/quantize/microscaling.ops.h"
#include "ops/quantize/parameters.ops.h"
#include "ops/quantize/scales.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/reduce.h"

// The scales' bytes: in a temporary with a place for each block, and as the two sides of a copy
// between that and the argument.
typedef struct {
  int axis;
  fh_blocks blocks;
  fh_view in_order, in_pairs, given;
} exponents;

static bool expect_exponents(fh_call *call, const fh_view *x, const fh_view *scales, int64_t axis,
                             int64_t block_size, const fh_view *group_ends, exponents *e) {
  if (!fh_expect_axis(call, "axis", axis, x->rank, &e->axis)) return false;
  e->blocks = fh_cut_into_blocks(x->shape[e->axis], block_size);
  fh_view wanted = fh_view_insert_axis(x, x->rank, 2);
  const int64_t pairs = wanted.shape[e->axis] =
      group_ends ? x->shape[e->axis] / (2 * block_size) + group_ends->shape[0]
                 : (e->blocks.count + 1) / 2;
  if (!fh_expect_shape(call, scales, wanted.rank, wanted.shape)) return false;
  wanted.shape[e->axis] = 2 * pairs;
  e->in_order = fh_add_temporary(call, ACL_UINT8, x->rank, wanted.shape);
  e->given = *scales;
  e->given.dtype = ACL_UINT8;
  e->in_pairs = pairs == 0 ? e->given
                           : fh_run_elements(&e->in_order, e->axis, (fh_block_run){0, 0, pairs, 2});
  return fh_call_ok(call);
}

// Turns the largest number of each block into the inverse of its scale.
static void emit_scales(fh_call *call, const fh_mx_tensor *out, const fh_quantised *q,
                        const fh_view *largest, const fh_view *shared) {
  fh_emit_shared_exponent(call, largest, q->format.highest, out->rounds_up, out->least, shared,
                          largest);
}

static void emit_even_blocks(fh_call *call, const fh_view *x, const fh_mx_tensor *out,
                             const fh_quantised *q, const exponents *e) {
  for (int i = 0; i < e->blocks.run_count; i++) {
    const fh_block_run run = e->blocks.runs[i];
    const fh_view numbers = fh_run_elements(x, e->axis, run);
    const fh_view codes = fh_run_elements(&q->codes, e->axis, run);
    const fh_view shared = fh_run_values(&e->in_order, e->axis, run);
    const fh_per_row block = fh_add_per_row(call, ACL_FLOAT, &numbers, x->rank);
    fh_emit_largest(call, &block.values, &numbers);
    emit_scales(call, out, q, &block.values, &shared);
    fh_emit_codes(call, q, &codes, &numbers, (fh_affine){&block.column});
  }
  const fh_view unpaired =
      fh_view_slice(&e->in_order, e->axis, e->blocks.count, e->blocks.count % 2, 1);
  fh_emit_zeros(call, &unpaired);
}

static void emit_grouped_blocks(fh_call *call, const fh_view *x, const fh_mx_tensor *out,
                                const fh_quantised *q, const exponents *e) {
  if (fh_view_count(x) == 0) return fh_emit_zeros(call, &e->in_order);
  const fh_view blocks =
      fh_emit_blocks_of_rows(call, out->group_ends, x->shape[e->axis], out->block_size, 2);
  const fh_view largest = fh_add_floats_like(call, &e->in_order);
  fh_emit_largest_by_block(call, &largest, x, e->axis, &blocks);
  emit_scales(call, out, q, &largest, &e->in_order);
  const fh_view inverses = fh_emit_taken(call, &largest, e->axis, &blocks);
  fh_emit_codes(call, q, &q->codes, x, (fh_affine){&inverses});
}

void fh_emit_microscaled(fh_call *call, const fh_view *x, fh_mx_tensor out) {
  fh_quantised q;
  exponents e;
  if (!fh_dtype_in(out.y->dtype, FH_FP8S | FH_FP4S)) {
    fh_refuse(call, "%s has dtype %s; expected FP8 or FP4, for an MX tensor",
              fh_name_of(call, out.y).text, fh_dtype_name(out.y->dtype));
  }
  if (!fh_expect_dtype(call, out.y, out.dtype) ||
      !fh_expect_quantised(call, out.y, x, out.rounding, &q) ||
      !expect_exponents(call, x, out.scales, out.axis, out.block_size, out.group_ends, &e)) {
    return;
  }
  (out.group_ends ? emit_grouped_blocks : emit_even_blocks)(call, x, &out, &q, &e);
  fh_emit_copy(call, &e.given, &e.in_pairs);
  fh_emit_packing(call, &q);
}

void fh_emit_dual_microscaled(fh_call *call, const fh_view *x, fh_mx_tensor across,
                              const fh_view *y_down, const fh_view *scales_down) {
  fh_mx_tensor down = across;
  down.y = y_down;
  down.scales = scales_down;
  down.axis = -2;
  across.group_ends = NULL;
  fh_emit_microscaled(call, x, across);
  fh_emit_microscaled(call, x, down);
}

// Leaves the scales' bytes in `e->in_order`.
static bool emit_given_exponents(fh_call *call, const fh_view *x, const fh_view *scales,
                                 int64_t axis, exponents *e) {
  if (scales->rank != x->rank) {
    if (!expect_exponents(call, x, scales, axis, FH_MX_BLOCK, NULL, e)) return false;
    fh_emit_copy(call, &e->in_pairs, &e->given);
    return fh_call_ok(call);
  }
  if (!fh_expect_axis(call, "axis", axis, x->rank, &e->axis)) return false;
  e->blocks = fh_cut_into_blocks(x->shape[e->axis], FH_MX_BLOCK);
  e->in_order = *scales;
  e->in_order.dtype = ACL_UINT8;
  fh_view wanted = *x;
  wanted.shape[e->axis] = e->blocks.count;
  return fh_expect_shape(call, scales, wanted.rank, wanted.shape);
}

void fh_emit_from_microscaled(fh_call *call, const fh_view *out, const fh_view *numbers,
                              const fh_view *scales, int64_t axis) {
  exponents e;
  if (!emit_given_exponents(call, numbers, scales, axis, &e)) return;
  for (int i = 0; i < e.blocks.run_count; i++) {
    const fh_block_run run = e.blocks.runs[i];
    const fh_view x = fh_run_elements(numbers, e.axis, run), y = fh_run_elements(out, e.axis, run);
    const fh_view shared = fh_run_values(&e.in_order, e.axis, run);
    const fh_per_row block = fh_add_per_row(call, ACL_FLOAT, &x, numbers->rank);
    fh_emit_e8m0_number(call, &shared, &block.values);
    fh_emit_rescale(call, &x, NULL, &block.column, NULL, NULL, &y);
  }
}

void fh_plan_dynamic_mx_quant(fh_call *call, const fh_dynamic_mx_quant_args *args) {
  fh_emit_microscaled(call, args->x,
                      (fh_mx_tensor){args->y, args->dst_type, args->round_mode, args->mxscale,
                                     args->axis, args->block_size, args->scale_alg});
}

void fh_plan_dynamic_mx_quant_with_dual_axis(fh_call *call,
                                             const fh_dynamic_mx_quant_with_dual_axis_args *args) {
  fh_emit_dual_microscaled(call, args->x,
                           (fh_mx_tensor){args->y1, args->dst_type, args->round_mode,
                                          args->mxscale1, -1, FH_MX_BLOCK, args->scale_alg},
                           args->y2, args->mxscale2);
}

void fh_plan_grouped_dynamic_mx_quant_v2(fh_call *call,
                                         const fh_grouped_dynamic_mx_quant_v2_args *args) {
  fh_emit_microscaled(call, args->x,
                      (fh_mx_tensor){args->y, args->dst_type, args->round_mode, args->mxscale, 0,
                                     args->block_size, args->scale_alg, args->group_index});
}

void fh_plan_anti_mx_quant(fh_call *call, const fh_anti_mx_quant_args *args) {
  const fh_view x = fh_emit_dequantised(call, args->x);
  if (fh_expect_dtype(call, args->y, args->dst_type) &&
      fh_expect_shape(call, args->y, x.rank, x.shape)) {
    fh_emit_from_microscaled(call, args->y, &x, args->mxscale, args->axis);
  }
}
