// Reordering within axes.
#include <inttypes.h>

#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"

void fh_plan_flip(fh_call *call, const fh_flip_args *args) {
  fh_view flipped = *args->self;
  unsigned seen = 0;
  for (int64_t i = 0; i < args->dims.count; i++) {
    int axis;
    if (!fh_expect_axis(call, "an entry of dims", args->dims.values[i], flipped.rank, &axis))
      return;
    if (seen >> axis & 1) fh_refuse(call, "dims names axis %d twice; expected distinct axes", axis);
    seen |= 1U << axis;
    if (flipped.rank == 0) continue;
    flipped = fh_view_slice(&flipped, axis, flipped.shape[axis] - 1, flipped.shape[axis], -1);
  }
  fh_emit_result(call, args->out, &flipped);
}

void fh_plan_channel_shuffle(fh_call *call, const fh_channel_shuffle_args *args) {
  const fh_view *self = args->self;
  const int64_t channels = self->shape[1], groups = args->groups;
  if (channels % groups != 0) {
    fh_refuse(call, "groups is %" PRId64 "; expected a divisor of the %" PRId64 " channels", groups,
              channels);
  }
  fh_view out;
  if (!fh_expect_result(call, args->out, self, self->rank, self->shape, &out) || channels == 0)
    return;
  const fh_view grouped = fh_view_split_axis(self, 1, groups);
  const fh_view from = fh_view_transpose(&grouped, 1, 2);
  const fh_view to = fh_view_split_axis(&out, 1, channels / groups);
  fh_emit_copy(call, &to, &from);
}
