#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"
#include "plan/indexing.h"

enum { HEIGHT = 2, WIDTH = 3, RANK = 4 };

// For each place on an axis of the result, its nearest neighbour.
static fh_view emit_neighbours(fh_call *call, int64_t from_size, int64_t to_size) {
  const fh_view places = fh_add_temporary(call, ACL_INT64, 1, &to_size);
  fh_emit_nearest_neighbours(call, (float)from_size / (float)to_size, from_size - 1, &places);
  return places;
}

void fh_plan_upsample_nearest2d(fh_call *call, const fh_upsample_nearest2d_args *args) {
  const fh_view *self = args->self;
  const fh_ints size = args->output_size;
  if (!fh_expect_range(call, "the length of outputSize", size.count, 2, 2) ||
      !fh_expect_range(call, "outputSize[0]", size.values[0], 1, INT64_MAX) ||
      !fh_expect_range(call, "outputSize[1]", size.values[1], 1, INT64_MAX) ||
      !fh_expect_range(call, "the height of self", self->shape[HEIGHT], 1, INT64_MAX) ||
      !fh_expect_range(call, "the width of self", self->shape[WIDTH], 1, INT64_MAX)) {
    return;
  }
  const int64_t shape[] = {self->shape[0], self->shape[1], size.values[0], size.values[1]};
  fh_view to;
  if (!fh_expect_result(call, args->out, self, RANK, shape, &to) || fh_view_count(&to) == 0) return;
  fh_selection selection;
  fh_selection_begin(&selection, self);
  for (int axis = 0; axis < RANK; axis++) {
    const bool is_resized = shape[axis] != self->shape[axis];
    fh_selection_append(&selection, is_resized ? FH_WALKS_NONE : axis, shape[axis]);
    if (!is_resized) continue;
    const fh_view neighbours = emit_neighbours(call, self->shape[axis], shape[axis]);
    fh_selection_pick(&selection, axis, &neighbours);
  }
  if (selection.index_count > 0) {
    fh_emit_gather(call, &to, &selection);
  } else {
    fh_emit_copy(call, &to, self);
  }
}
