#include "ops/sorting/rows.h"

#include "plan/expect.h"
#include "plan/indexing.h"

bool fh_expect_sorted_rows(fh_call *call, const fh_view *self, int64_t dim, int64_t count,
                           const fh_view *values, const fh_view *indices, fh_sorted_rows *rows) {
  int axis;
  if (!fh_expect_axis(call, "dim", dim, self->rank, &axis)) return false;
  fh_view result = rows->keys = fh_at_least_rank_1(self);
  if (count >= 0) result.shape[axis] = count;
  if (!fh_expect_same_dtype(call, values, self) ||
      !fh_expect_shape_loosely(call, values, result.rank, result.shape, &rows->values) ||
      !fh_expect_shape_loosely(call, indices, result.rank, result.shape, &rows->positions)) {
    return false;
  }
  rows->keys = fh_view_move_axis(&rows->keys, axis, result.rank - 1);
  rows->values = fh_view_move_axis(&rows->values, axis, result.rank - 1);
  rows->positions = fh_view_move_axis(&rows->positions, axis, result.rank - 1);
  return true;
}
