#include "base/arith.h"
#include "ops/elementwise/fill.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"

void fh_plan_inplace_zero(fh_call *call, const fh_inplace_zero_args *args) {
  fh_emit_zeros(call, args->self_ref);
}

void fh_plan_inplace_one(fh_call *call, const fh_inplace_one_args *args) {
  fh_emit_fill(call, args->self_ref, fh_number_from_integer(1));
}

void fh_plan_inplace_fill_scalar(fh_call *call, const fh_inplace_fill_scalar_args *args) {
  fh_emit_fill(call, args->self_ref, *args->value);
}

// The tensor that holds a fill's value, under rank 0.
static bool expect_single(fh_call *call, const fh_view *value, fh_view *single) {
  return fh_expect_shape_loosely(call, value, 0, value->shape, single);
}

void fh_plan_inplace_fill_tensor(fh_call *call, const fh_inplace_fill_tensor_args *args) {
  fh_view value;
  if (expect_single(call, args->value, &value)) fh_emit_convert(call, args->self_ref, &value);
}

// In both, the value goes straight to the dtype of selfRef, and not by way of the working type.
void fh_plan_inplace_masked_fill_scalar(fh_call *call,
                                        const fh_inplace_masked_fill_scalar_args *args) {
  const fh_dtype dtype = args->self_ref->dtype;
  const fh_view value = fh_add_number(call, "value", dtype, *args->value);
  fh_emit_masked_fill(call, fh_compute_type(dtype), args->self_ref, args->mask, &value);
}

void fh_plan_inplace_masked_fill_tensor(fh_call *call,
                                        const fh_inplace_masked_fill_tensor_args *args) {
  const fh_dtype dtype = args->self_ref->dtype;
  fh_view value;
  if (!expect_single(call, args->value, &value)) return;
  value = fh_emit_as(call, &value, dtype);
  fh_emit_masked_fill(call, fh_compute_type(dtype), args->self_ref, args->mask, &value);
}

// Of the rows from `first` on.
static fh_view diagonal_of(const fh_view *view, int64_t first) {
  fh_view diagonal = fh_view_slice(view, 0, first, view->shape[0] - first, 1);
  for (; diagonal.rank > 1; diagonal.rank--) {
    diagonal.shape[0] = fh_min(diagonal.shape[0], diagonal.shape[diagonal.rank - 1]);
    diagonal.stride[0] += diagonal.stride[diagonal.rank - 1];
  }
  return diagonal;
}

// Wrapping leaves out a row and starts again, down a tall matrix.
void fh_plan_inplace_fill_diagonal(fh_call *call, const fh_inplace_fill_diagonal_args *args) {
  const fh_view *self = args->self_ref;
  for (int axis = 1; self->rank > 2 && axis < self->rank; axis++) {
    if (self->shape[axis] == self->shape[0]) continue;
    fh_refuse(call, "selfRef has shape %s; expected equal sizes, above rank 2",
              fh_shape_text(self).text);
  }
  const int64_t period = self->shape[1] + 1, rounds = args->wrap ? self->shape[0] / period : 0;
  if (rounds > 0) {
    const fh_view first = diagonal_of(self, 0);
    fh_view whole = fh_view_insert_axis(&first, 0, rounds);
    whole.stride[0] = period * self->stride[0];
    fh_emit_fill(call, &whole, *args->fill_value);
  }
  const fh_view last = diagonal_of(self, rounds * period);
  fh_emit_fill(call, &last, *args->fill_value);
}

void fh_plan_eye(fh_call *call, const fh_eye_args *args) {
  fh_view out;
  if (!fh_expect_shape_loosely(call, args->out, 2, (int64_t[]){args->n, args->m}, &out)) return;
  const fh_view diagonal = diagonal_of(&out, 0);
  fh_emit_zeros(call, &out);
  fh_emit_fill(call, &diagonal, fh_number_from_integer(1));
}
