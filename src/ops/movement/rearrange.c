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
