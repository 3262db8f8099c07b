// Cutting tensors into parts.
#include <math.h>

#include "base/arith.h"
#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"
#include "plan/convert.h"
#include "plan/map.h"

void fh_plan_split_with_size(fh_call *call, const fh_split_with_size_args *args) {
  const fh_view *self = args->self;
  const fh_ints sizes = args->split_size;
  int axis;
  if (!fh_expect_axis(call, "dim", args->dim, self->rank, &axis) ||
      !fh_expect_range(call, "the length of out", args->out.count, sizes.count, sizes.count)) {
    return;
  }
  const int64_t whole = self->shape[axis];
  int64_t start = 0;
  for (int64_t i = 0; i < sizes.count; start += sizes.values[i++]) {
    if (!fh_expect_range(call, "an entry of splitSize", sizes.values[i], 0, whole - start)) return;
    const fh_view part = fh_view_slice(self, axis, start, sizes.values[i], 1);
    fh_emit_result(call, &args->out.views[i], &part);
  }
  fh_expect_range(call, "the sum of splitSize", start, whole, whole);
}

static int64_t count_after(const fh_view *view, int axis) {
  int64_t count = 1;
  for (int i = axis + 1; i < view->rank; i++) count *= view->shape[i];
  return count;
}

// Lays the last axis of `flat` into the rows of `place`, one after another, and then zeros.
static void emit_rows(fh_call *call, const fh_view *place, const fh_view *flat) {
  const int axis = flat->rank - 1;
  const int64_t width = place->shape[axis + 1], length = flat->shape[axis];
  const int64_t full = length / width, rest = length % width;
  if (full > 0) {
    const fh_view run = fh_view_slice(flat, axis, 0, full * width, 1);
    const fh_view from = fh_view_split_axis(&run, axis, full);
    const fh_view to = fh_view_slice(place, axis, 0, full, 1);
    fh_emit_convert(call, &to, &from);
  }
  if (full == place->shape[axis]) return;
  const fh_view short_rows = fh_view_slice(place, axis, full, place->shape[axis] - full, 1);
  const fh_view row = fh_view_select(place, axis, full), to = fh_view_slice(&row, axis, 0, rest, 1);
  const fh_view from = fh_view_slice(flat, axis, full * width, rest, 1);
  fh_emit_zeros(call, &short_rows);
  fh_emit_convert(call, &to, &from);
}

void fh_plan_chunk_cat(fh_call *call, const fh_chunk_cat_args *args) {
  const fh_view *out = args->out;
  const int axis = out->rank - 2;
  const int64_t chunks = args->num_chunks, columns = out->shape[axis + 1];
  if (!fh_expect_range(call, "dim, for the rank of out,", args->dim, axis, axis) ||
      !fh_expect_range(call, "the size of out on dim", out->shape[axis], chunks, chunks)) {
    return;
  }
  int64_t start = 0;
  for (int32_t i = 0; i < args->tensors.count; i++) {
    const fh_view *part = &args->tensors.views[i];
    fh_view flat = *out, leading = *part;
    leading.rank = axis;
    if (!fh_expect_range(call, "the rank of a tensor", part->rank, axis + 1, FH_MAX_RANK) ||
        !fh_expect_shape(call, &leading, axis, out->shape)) {
      return;
    }
    const int64_t width = fh_ceil_div(part->shape[axis], chunks) * count_after(part, axis);
    if (width > 0 && start + width <= columns) {
      flat.shape[axis] = count_after(part, axis - 1);
      flat = fh_emit_reshaped(call, part, axis + 1, flat.shape);
      const fh_view place = fh_view_slice(out, axis + 1, start, width, 1);
      emit_rows(call, &place, &flat);
    }
    start = fh_min(start + width, INT64_MAX / 2);
  }
  fh_expect_range(call, "the last size of out", columns, start, start);
}

void fh_plan_transform_bias_rescale_qkv(fh_call *call,
                                        const fh_transform_bias_rescale_qkv_args *args) {
  const fh_view *qkv = args->qkv, *outs[] = {args->q_out, args->k_out, args->v_out};
  const int64_t heads = args->num_heads, depth = qkv->shape[2] / 3, size = depth / heads;
  if (!fh_expect_range(call, "the last size of qkv, as three sets of numHeads heads,",
                       qkv->shape[2], 3 * (heads * size), 3 * (heads * size)) ||
      !fh_expect_shape(call, args->qkv_bias, 1, &qkv->shape[2])) {
    return;
  }
  for (int i = 0; i < 3; i++) {
    const fh_view part = fh_view_slice(qkv, 2, i * depth, depth, 1);
    const fh_view bias = fh_view_slice(args->qkv_bias, 0, i * depth, depth, 1);
    const fh_view x = fh_view_split_axis(&part, 2, heads), b = fh_view_split_axis(&bias, 0, heads);
    fh_view out = fh_view_transpose(&x, 1, 2);
    if (!fh_expect_result(call, outs[i], qkv, 4, out.shape, &out)) return;
    out = fh_view_transpose(&out, 1, 2);
    fh_emit_bias_and_rescale(call, fh_compute_type(qkv->dtype), &x, &b,
                             i == 0 ? 1 / sqrt((double)size) : 1, &out);
  }
}
