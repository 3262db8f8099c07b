#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"

// Each rolled axis, from `axis` on, cuts the copy in two. Shifts are from 0 to their axis's size.
static void emit_pieces(fh_call *call, const fh_view *to, const fh_view *from,
                        const int64_t *shifts, int axis) {
  while (axis < to->rank && shifts[axis] == 0) axis++;
  if (axis == to->rank) {
    fh_emit_copy(call, to, from);
    return;
  }
  const int64_t wrapped = shifts[axis], kept = to->shape[axis] - wrapped;
  const fh_view front = fh_view_slice(to, axis, 0, wrapped, 1);
  const fh_view old_back = fh_view_slice(from, axis, kept, wrapped, 1);
  emit_pieces(call, &front, &old_back, shifts, axis + 1);
  const fh_view back = fh_view_slice(to, axis, wrapped, kept, 1);
  const fh_view old_front = fh_view_slice(from, axis, 0, kept, 1);
  emit_pieces(call, &back, &old_front, shifts, axis + 1);
}

static int64_t add_shift(int64_t shift, int64_t more, int64_t size) {
  return size > 0 ? (shift + more % size + size) % size : 0;
}

static void plan_flat_roll(fh_call *call, const fh_view *self, int64_t shift, const fh_view *out) {
  const int64_t count = fh_view_count(self);
  const fh_view from = fh_emit_flat(call, self);
  fh_view to;
  const bool is_direct = fh_view_reshape(out, 1, &count, &to);
  if (!is_direct) to = fh_add_temporary(call, out->dtype, 1, &count);
  emit_pieces(call, &to, &from, (int64_t[FH_MAX_RANK]){add_shift(0, shift, count)}, 0);
  if (!is_direct && fh_view_reshape(&to, out->rank, out->shape, &to)) fh_emit_copy(call, out, &to);
}

void fh_plan_roll(fh_call *call, const fh_roll_args *args) {
  const fh_view *self = args->self;
  const fh_ints shifts = args->shifts, dims = args->dims;
  const int64_t wanted = dims.count > 0 ? dims.count : 1;
  fh_view to;
  if (!fh_expect_result(call, args->out, self, self->rank, self->shape, &to) ||
      !fh_expect_range(call, "the length of shifts", shifts.count, wanted, wanted)) {
    return;
  }
  if (dims.count == 0) {
    plan_flat_roll(call, self, shifts.values[0], &to);
    return;
  }
  int64_t totals[FH_MAX_RANK] = {0};
  for (int64_t i = 0; i < dims.count; i++) {
    int axis;
    if (!fh_expect_axis(call, "an entry of dims", dims.values[i], self->rank, &axis)) return;
    if (self->rank > 0) totals[axis] = add_shift(totals[axis], shifts.values[i], self->shape[axis]);
  }
  emit_pieces(call, &to, self, totals, 0);
}
