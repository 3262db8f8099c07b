// Widens the weights, some columns at a time, for a plain product.
#include "prim/quant_gemm.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/gemm.h"
#include "plan/indexing.h"
#include "plan/lower/lower.h"
#include "plan/lower/lower.ops.h"

enum { DEPTH, COLUMNS };

// With the axes of `like` in the same order in memory.
static fh_view add_matrix_like(fh_call *call, const fh_view *like, fh_dtype dtype) {
  if (fh_abs(like->stride[DEPTH]) >= fh_abs(like->stride[COLUMNS])) {
    return fh_add_temporary(call, dtype, 2, like->shape);
  }
  const int64_t shape[] = {like->shape[COLUMNS], like->shape[DEPTH]};
  const fh_view transposed = fh_add_temporary(call, dtype, 2, shape);
  return fh_view_transpose(&transposed, DEPTH, COLUMNS);
}

// No strides can step through nibbles, so each one's byte is gathered.
static fh_view emit_unpacked(fh_call *call, const fh_view *nibbles) {
  const fh_span span = fh_view_span(nibbles);
  const fh_view bytes = {nibbles->slot, ACL_UINT8, 1, span.begin, {span.end - span.begin}, {1}};
  fh_view places = *nibbles;
  places.dtype = ACL_INT64;
  places.offset -= 2 * span.begin;
  const fh_view index = add_matrix_like(call, nibbles, ACL_INT64);
  const fh_view gathered = add_matrix_like(call, nibbles, ACL_UINT8);
  const fh_view unpacked = add_matrix_like(call, nibbles, ACL_INT8);
  fh_emit_halve(call, &places, &index);
  fh_selection selection;
  if (fh_select_on_axis(call, &selection, &bytes, 0, &index)) {
    fh_emit_gather(call, &gathered, &selection);
  }
  fh_emit_take_nibble(call, &gathered, &places, &unpacked);
  return unpacked;
}

// `count` groups of `size` rows from `first`, as [count, size, N].
static fh_view groups_of(const fh_view *matrix, int64_t first, int64_t count, int64_t size) {
  const fh_view rows = fh_view_slice(matrix, DEPTH, first, count * size, 1);
  return fh_view_split_axis(&rows, DEPTH, count);
}

static void emit_dequantised(fh_call *call, const fh_view *out, const fh_view *weight,
                             const fh_view *scale, const fh_view *offset, int64_t group_size) {
  const int64_t depth = weight->shape[DEPTH];
  for (int64_t done = 0; done < depth;) {
    const int64_t size = fh_min(group_size, depth - done), count = (depth - done) / size;
    const fh_view from = groups_of(weight, done, count, size),
                  to = groups_of(out, done, count, size);
    const fh_view scales = groups_of(scale, done / group_size, count, 1);
    const fh_view offsets = groups_of(offset ? offset : scale, done / group_size, count, 1);
    fh_emit_dequantise(call, &from, &scales, offset ? &offsets : NULL, &to);
    done += count * size;
  }
}

static void lower_columns(fh_call *call, const fh_view *const *views, int64_t group_size) {
  const fh_view *x = views[FH_QUANT_GEMM_X], *scale = views[FH_QUANT_GEMM_SCALE];
  const fh_view *offset = views[FH_QUANT_GEMM_OFFSET], *bias = views[FH_QUANT_GEMM_BIAS];
  fh_view weight = *views[FH_QUANT_GEMM_WEIGHT];
  if (weight.dtype == ACL_INT4) weight = emit_unpacked(call, &weight);
  // The integers are exact in the dtype of x, and a column's one scale can wait for its sum.
  const bool scales_sums = scale->shape[DEPTH] == 1 && !offset;
  const fh_view wide = add_matrix_like(call, &weight, scales_sums ? x->dtype : ACL_FLOAT);
  const fh_view column_scale = scales_sums ? fh_emit_as(call, scale, ACL_FLOAT) : *scale;
  if (scales_sums) {
    fh_emit_convert(call, &wide, &weight);
  } else {
    emit_dequantised(call, &wide, &weight, scale, offset, group_size);
  }
  fh_emit_gemm(call, &(fh_gemm){views[FH_QUANT_GEMM_OUT], x, &wide, .addend = bias,
                                .column_scale = scales_sums ? &column_scale : NULL, .alpha = 1,
                                .beta = bias != NULL});
}

void fh_lower_quant_gemm(fh_call *call, const fh_step *step) {
  const int64_t *shape = fh_view_of(step, FH_QUANT_GEMM_WEIGHT)->shape;
  const int64_t tile = fh_max(FH_LOWERED_TILE / shape[DEPTH], 1);
  for (int64_t first = 0; first < shape[COLUMNS] && fh_call_ok(call); first += tile) {
    fh_view parts[FH_QUANT_GEMM_OPERANDS];
    const fh_view *views[FH_QUANT_GEMM_OPERANDS];
    for (int i = 0; i < FH_QUANT_GEMM_OPERANDS; i++) {
      const fh_view *whole = views[i] = fh_optional_view(step, i);
      if (!whole || i == FH_QUANT_GEMM_X) continue;
      parts[i] =
          fh_view_slice(whole, whole->rank - 1, first, fh_min(tile, shape[COLUMNS] - first), 1);
      views[i] = &parts[i];
    }
    lower_columns(call, views, ((const fh_quant_gemm_params *)step->params)->group_size);
  }
}
