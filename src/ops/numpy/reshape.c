#include "ops/numpy/numpy.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"

void fh_plan_real(fh_call *call, const fh_real_args *args) {
  fh_view out;
  if (fh_expect_shape_loosely(call, args->out, args->self->rank, args->self->shape, &out)) {
    fh_emit_convert(call, &out, args->self);
  }
}

void fh_plan_flatten(fh_call *call, const fh_flatten_args *args) {
  const fh_view *self = args->self, *out = args->out;
  if (!fh_expect_range(call, "axis", args->axis, -self->rank, self->rank)) return;
  const int64_t first_column = args->axis < 0 ? args->axis + self->rank : args->axis;
  int64_t shape[] = {1, 1};
  for (int axis = 0; axis < self->rank; axis++) shape[axis >= first_column] *= self->shape[axis];
  if (!fh_expect_shape(call, out, 2, shape) || !fh_expect_same_dtype(call, out, self)) return;
  fh_view unflattened;
  if (fh_view_count(out) > 0 && fh_view_reshape(out, self->rank, self->shape, &unflattened)) {
    fh_emit_copy(call, &unflattened, self);
  }
}
