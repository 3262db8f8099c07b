#include "ops/movement/rearrange.h"

bool fh_expect_result(fh_call *call, const fh_view *out, const fh_view *self, int rank,
                      const int64_t *shape, fh_view *shaped) {
  return fh_expect_same_dtype(call, out, self) &&
         fh_expect_shape_loosely(call, out, rank, shape, shaped);
}

void fh_emit_result(fh_call *call, const fh_view *out, const fh_view *source) {
  fh_view shaped;
  if (fh_expect_result(call, out, source, source->rank, source->shape, &shaped)) {
    fh_emit_copy(call, &shaped, source);
  }
}

fh_view fh_emit_flat(fh_call *call, const fh_view *view) {
  const int64_t count = fh_view_count(view);
  fh_view flat;
  if (fh_view_reshape(view, 1, &count, &flat)) return flat;
  flat = fh_emit_dense(call, view);
  fh_view_reshape(&flat, 1, &count, &flat);
  return flat;
}
