#include "ops/indexing/update.h"

#include "plan/copy.h"
#include "plan/expect.h"

bool fh_begin_update(fh_call *call, const fh_view *self, const fh_view *out, int64_t dim,
                     fh_update *update) {
  if (!fh_expect_axis(call, "dim", dim, self->rank, &update->axis)) {
    return false;
  }
  update->target = fh_at_least_rank_1(self);
  if (out != self) {
    const fh_view source = update->target;
    if (!fh_expect_same_dtype(call, out, self) ||
        !fh_expect_shape_loosely(call, out, source.rank, source.shape, &update->target)) {
      return false;
    }
    fh_emit_copy(call, &update->target, &source);
  }
  return fh_call_ok(call);
}
