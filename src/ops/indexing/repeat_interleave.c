// Repeating by counts that are data: a gather, whose index says where each repeat comes from.
#include "ops/indexing/repeat_interleave.ops.h"
#include "ops/indexing/running.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"

static const char BAD_REPEATS[] = "repeats is negative, or does not add up to the repeated size,";

// For each of `total` places, which of `size` slices it repeats.
static bool emit_origins(fh_call *call, const fh_view *repeats, int64_t size, int64_t total,
                         fh_view *origins) {
  fh_view each;
  return fh_expect_broadcast(call, repeats, 1, &size, &each) &&
         fh_emit_origins(call, &each, total, BAD_REPEATS, origins);
}

// Before anything of that size is planned.
static bool expect_repeated(fh_call *call, const fh_view *repeated, const fh_view *self, int axis,
                            int64_t total, fh_view *shaped) {
  fh_view wanted = *self;
  wanted.shape[axis] = total;
  return fh_expect_shape_loosely(call, repeated, wanted.rank, wanted.shape, shaped);
}

void fh_plan_repeat_interleave_with_dim(fh_call *call,
                                        const fh_repeat_interleave_with_dim_args *args) {
  const fh_view *self = args->self;
  int axis;
  fh_view out, origins;
  fh_selection selection;
  if (fh_expect_axis(call, "dim", args->dim, self->rank, &axis) &&
      expect_repeated(call, args->out, self, axis, args->output_size, &out) &&
      emit_origins(call, args->repeats, self->shape[axis], args->output_size, &origins) &&
      fh_select_on_axis(call, &selection, self, axis, &origins)) {
    fh_emit_gather(call, &out, &selection);
  }
}

void fh_plan_repeat_interleave(fh_call *call, const fh_repeat_interleave_args *args) {
  if (!fh_expect_same_dtype(call, args->out, args->self)) return;
  const fh_view flat = fh_emit_flat(call, args->self);
  fh_plan_repeat_interleave_with_dim(
      call,
      &(fh_repeat_interleave_with_dim_args){&flat, args->repeats, 0, args->output_size, args->out});
}

void fh_plan_repeat_interleave_tensor(fh_call *call, const fh_repeat_interleave_tensor_args *args) {
  const fh_view *repeats = args->repeats;
  fh_view out;
  if (expect_repeated(call, args->out, repeats, 0, args->output_size, &out)) {
    fh_emit_origins_into(call, &out, repeats, BAD_REPEATS);
  }
}

void fh_plan_repeat_interleave_grad(fh_call *call, const fh_repeat_interleave_grad_args *args) {
  const fh_view *grad = args->y_grad;
  int axis;
  fh_view out, origins;
  if (!fh_expect_axis(call, "axis", args->axis, grad->rank, &axis) ||
      !fh_expect_range(call, "the rank of out", args->out->rank, grad->rank, grad->rank) ||
      !expect_repeated(call, args->out, grad, axis, args->out->shape[axis], &out) ||
      !emit_origins(call, args->repeats, out.shape[axis], grad->shape[axis], &origins)) {
    return;
  }
  fh_emit_zeros(call, &out);
  fh_emit_scatter_on_axis(call, &out, axis, &origins, grad, (fh_indexing){.mode = FH_SCATTER_ADD});
}
