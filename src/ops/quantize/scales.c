#include "ops/quantize/scales.h"

#include <math.h>

#include "ops/quantize/scales.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/reduce.h"

void fh_emit_largest(fh_call *call, const fh_view *largest, const fh_view *x) {
  if (fh_view_count(x) == 0) return fh_emit_zeros(call, largest);
  const fh_reduce_params norm = {
      .op = FH_REDUCE_NORM, .compute = ACL_FLOAT, .divisor = 1, .order = INFINITY};
  fh_emit_reduce(call, largest, x, NULL, norm);
}

static void emit_symmetric(fh_call *call, const fh_quantised *q, const fh_view *x,
                           const fh_view *scale, bool is_inverse) {
  const fh_per_row row = fh_add_per_row(call, ACL_FLOAT, x, scale->rank);
  fh_emit_largest(call, &row.values, x);
  fh_emit_symmetric_scale(call, &row.values, q->format.highest, INFINITY, is_inverse, scale,
                          &row.values);
  fh_emit_codes(call, q, &q->codes, x, (fh_affine){&row.column, NULL, true});
}

static void emit_extreme(fh_call *call, fh_reduce_op op, const fh_view *out, const fh_view *x) {
  fh_view_count(x) == 0 ? fh_emit_zeros(call, out) : fh_emit_fold(call, op, out, x);
}

static void emit_asymmetric(fh_call *call, const fh_quantised *q, const fh_view *x,
                            const fh_view *scale, const fh_view *offset) {
  emit_extreme(call, FH_REDUCE_MIN, scale, x);
  emit_extreme(call, FH_REDUCE_MAX, offset, x);
  fh_emit_asymmetric_scale(call, scale, offset, q->format.lowest, q->format.highest, scale, offset);
  const fh_view scales = fh_as_column(scale, x), offsets = fh_as_column(offset, x);
  fh_emit_codes(call, q, &q->codes, x, (fh_affine){&scales, &offsets, true});
}

void fh_emit_dynamic_codes(fh_call *call, const fh_quantised *q, const fh_view *x,
                           fh_row_scales rows) {
  fh_view scale, offset;
  if (!fh_expect_shape_loosely(call, rows.scale, rows.rank, x->shape, &scale)) return;
  if (!rows.offset) return emit_symmetric(call, q, x, &scale, rows.is_inverse);
  if (fh_expect_shape_loosely(call, rows.offset, rows.rank, x->shape, &offset)) {
    emit_asymmetric(call, q, x, &scale, &offset);
  }
}

void fh_emit_per_token(fh_call *call, const fh_quantised *q, const fh_view *x,
                       const fh_view *scale) {
  fh_emit_dynamic_codes(call, q, x, (fh_row_scales){scale, .rank = x->rank - 1});
  fh_emit_packing(call, q);
}
