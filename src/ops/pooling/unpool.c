#include "ops/pooling/unpool.h"

#include "ops/pooling/pooling.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "prim/unpool.h"

// [N, C, the last `axes` axes]
static void flatten(const fh_view *view, int axes, int64_t shape[3]) {
  const int channels = view->rank - axes - 1;
  shape[0] = channels ? view->shape[0] : 1;
  shape[1] = view->shape[channels];
  shape[2] = 1;
  for (int axis = channels + 1; axis < view->rank; axis++) shape[2] *= view->shape[axis];
}

void fh_emit_unpool(fh_call *call, const fh_view *to, const fh_view *from, const fh_view *indices,
                    int axes, bool adds) {
  if (fh_view_count(to) == 0 && fh_view_count(from) == 0) return;
  int64_t from_shape[3], to_shape[3];
  flatten(from, axes, from_shape);
  flatten(to, axes, to_shape);
  const fh_view source = fh_emit_reshaped(call, from, 3, from_shape);
  const fh_view places = fh_emit_reshaped(call, indices, 3, from_shape);
  fh_view target;
  const bool is_direct = fh_view_reshape(to, 3, to_shape, &target);
  if (!is_direct) target = fh_add_temporary(call, to->dtype, 3, to_shape);
  const fh_operand operands[] = {fh_reads(&source), fh_reads(&places), fh_writes(&target)};
  const fh_unpool_params params = {adds};
  fh_add_step(call, FH_PRIM_UNPOOL, FH_UNPOOL_OPERANDS, operands, &params, sizeof params);
  if (!is_direct && fh_call_ok(call)) fh_emit_copy_reshaped(call, to, &target);
}

static void plan_unpool(fh_call *call, const fh_view *self, const fh_view *indices, int axes,
                        fh_ints output_size, const fh_view *out) {
  if (!fh_expect_range(call, "the length of outputSize", output_size.count, axes, axes)) return;
  fh_view to = *self;
  for (int axis = 0; axis < axes; axis++) {
    fh_expect_range(call, "outputSize", output_size.values[axis], 0, INT64_MAX);
    to.shape[self->rank - axes + axis] = output_size.values[axis];
  }
  fh_view shaped;
  if (fh_expect_shape(call, indices, self->rank, self->shape) &&
      fh_expect_same_dtype(call, out, self) &&
      fh_expect_shape_loosely(call, out, to.rank, to.shape, &shaped)) {
    fh_emit_unpool(call, &shaped, self, indices, axes, false);
  }
}

void fh_plan_max_unpool2d(fh_call *call, const fh_max_unpool2d_args *args) {
  plan_unpool(call, args->self, args->indices, 2, args->output_size, args->out);
}

void fh_plan_max_unpool3d(fh_call *call, const fh_max_unpool3d_args *args) {
  plan_unpool(call, args->self, args->indices, 3, args->output_size, args->out);
}
