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
