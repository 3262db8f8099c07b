// Copies between views of one dtype.
#pragma once

#include "plan/call.h"

// dst = src, broadcast to the shape of `dst`; refuses a `src` that does not broadcast or has
// another dtype. An empty `dst` adds no step. Not for sub-byte dtypes.
void fh_emit_copy(fh_call *call, const fh_view *dst, const fh_view *src);

// `view` itself if it is dense, and otherwise a dense temporary that holds a copy of it.
fh_view fh_emit_dense(fh_call *call, const fh_view *view);

// The same, where dense means that `axis` has become the innermost in memory.
static inline fh_view fh_emit_dense_along(fh_call *call, const fh_view *view, int axis) {
  const fh_view moved = fh_view_move_axis(view, axis, view->rank - 1);
  const fh_view dense = fh_emit_dense(call, &moved);
  return fh_view_move_axis(&dense, view->rank - 1, axis);
}

// The same elements in row-major order, under a shape of the same count; those of a copy, if the
// strides allow no other.
fh_view fh_emit_reshaped(fh_call *call, const fh_view *view, int rank, const int64_t *shape);

static inline fh_view fh_emit_flat(fh_call *call, const fh_view *view) {
  const int64_t count = fh_view_count(view);
  return fh_emit_reshaped(call, view, 1, &count);
}

// dst = src, element by element in row-major order. They have one count, and any shapes.
void fh_emit_copy_reshaped(fh_call *call, const fh_view *dst, const fh_view *src);

// `input` itself or, if `out` was given the very same memory, a copy of it.
fh_view fh_emit_apart_from(fh_call *call, const fh_view *input, const fh_view *out);

// Drops leading axes of size 1 while the rank is above `rank`, as PyTorch does in an assignment.
static inline fh_view fh_without_leading_ones(const fh_view *view, int rank) {
  fh_view rest = *view;
  while (rest.rank > rank && rest.shape[0] == 1) rest = fh_view_select(&rest, 0, 0);
  return rest;
}

// A dense temporary of the shape of `view`.
static inline fh_view fh_add_like(fh_call *call, fh_dtype dtype, const fh_view *view) {
  return fh_add_temporary(call, dtype, view->rank, view->shape);
}
