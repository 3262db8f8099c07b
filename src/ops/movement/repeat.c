// Repeating is a broadcasting copy in which each axis of `out` is split in two.
#include <inttypes.h>

#include "base/arith.h"
#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"

typedef struct {
  int64_t size, to_stride, from_stride;
} loop;

static int shortest_loop(const loop *loops, int count) {
  int shortest = 0;
  for (int i = 1; i < count; i++) {
    if (loops[i].size < loops[shortest].size) shortest = i;
  }
  return shortest;
}

// Of `to` and `from`, only the slot, dtype and offset count. Loops that a view has no room for are
// unrolled into steps.
static void emit_loops(fh_call *call, fh_view to, fh_view from, const loop *loops, int count) {
  if (count > FH_MAX_RANK) {
    loop rest[2 * FH_MAX_RANK];
    const int unrolled = shortest_loop(loops, count);
    for (int i = 0; i < count - 1; i++) rest[i] = loops[i + (i >= unrolled)];
    for (int64_t i = 0; i < loops[unrolled].size && fh_call_ok(call); i++) {
      emit_loops(call, to, from, rest, count - 1);
      to.offset += loops[unrolled].to_stride;
      from.offset += loops[unrolled].from_stride;
    }
    return;
  }
  to.rank = from.rank = count;
  for (int i = 0; i < count; i++) {
    to.shape[i] = from.shape[i] = loops[i].size;
    to.stride[i] = loops[i].to_stride;
    from.stride[i] = loops[i].from_stride;
  }
  fh_emit_copy(call, &to, &from);
}

// Each axis is repeated as a whole or, if `interleaves`, slice by slice.
static void plan_repeats(fh_call *call, const fh_view *self, const int64_t *repeats,
                         bool interleaves, const fh_view *out) {
  int64_t shape[FH_MAX_RANK];
  for (int axis = 0; axis < self->rank; axis++) {
    if (repeats[axis] >= 0 && fh_mul_fits(self->shape[axis], repeats[axis], &shape[axis])) continue;
    fh_refuse(call,
              "repeats holds %" PRId64
              "; expected a count that is not negative and gives "
              "a size that does not overflow",
              repeats[axis]);
    return;
  }
  fh_view to;
  if (!fh_expect_result(call, out, self, self->rank, shape, &to) || fh_view_count(&to) == 0) return;
  loop loops[2 * FH_MAX_RANK];
  int count = 0;
  for (int axis = 0; axis < self->rank; axis++) {
    const int64_t size = self->shape[axis], copies = repeats[axis], stride = to.stride[axis];
    if (copies > 1) loops[count++] = (loop){copies, interleaves ? stride : stride * size, 0};
    if (size > 1) {
      loops[count++] = (loop){size, interleaves ? stride * copies : stride, self->stride[axis]};
    }
  }
  emit_loops(call, to, *self, loops, count);
}

void fh_plan_repeat(fh_call *call, const fh_repeat_args *args) {
  const fh_ints repeats = args->repeats;
  fh_view padded = *args->self;
  if (!fh_expect_range(call, "the length of repeats", repeats.count, padded.rank, FH_MAX_RANK))
    return;
  while (padded.rank < repeats.count) padded = fh_view_insert_axis(&padded, 0, 1);
  plan_repeats(call, &padded, repeats.values, false, args->out);
}

static void plan_interleave(fh_call *call, const fh_view *self, int64_t repeats, int axis,
                            int64_t output_size, const fh_view *out) {
  int64_t counts[FH_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
  counts[axis] = repeats;
  plan_repeats(call, self, counts, true, out);
  if (!fh_call_ok(call)) return;
  const int64_t size = self->shape[axis] * repeats;
  fh_expect_range(call, "outputSize", output_size, size, size);
}

void fh_plan_repeat_interleave_int_with_dim(fh_call *call,
                                            const fh_repeat_interleave_int_with_dim_args *args) {
  int axis;
  if (fh_expect_axis(call, "dim", args->dim, args->self->rank, &axis)) {
    plan_interleave(call, args->self, args->repeats, axis, args->output_size, args->out);
  }
}

void fh_plan_repeat_interleave_int(fh_call *call, const fh_repeat_interleave_int_args *args) {
  if (!fh_expect_same_dtype(call, args->out, args->self)) return;
  const fh_view flat = fh_emit_flat(call, args->self);
  plan_interleave(call, &flat, args->repeats, 0, args->output_size, args->out);
}
