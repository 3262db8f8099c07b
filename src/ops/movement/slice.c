#include "base/arith.h"
#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"

// Python's rule for the end of a slice.
static int64_t clamp_bound(int64_t bound, int64_t size) {
  return bound < 0 ? fh_max(bound + size, 0) : fh_min(bound, size);
}

void fh_plan_slice(fh_call *call, const fh_slice_args *args) {
  const fh_view *self = args->self;
  int axis;
  if (!fh_expect_axis(call, "dim", args->dim, self->rank, &axis)) return;
  const int64_t first = clamp_bound(args->start, self->shape[axis]);
  const int64_t span = fh_max(clamp_bound(args->end, self->shape[axis]) - first, 0);
  const fh_view slice = fh_view_slice(self, axis, first, fh_ceil_div(span, args->step), args->step);
  fh_emit_result(call, args->out, &slice);
}
