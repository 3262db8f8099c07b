#include "ops/elementwise/cast.ops.h"
#include "ops/quantize/codes.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"

void fh_plan_cast(fh_call *call, const fh_cast_args *args) {
  fh_view out;
  if (!fh_expect_dtype(call, args->out, args->dtype) ||
      !fh_expect_shape_loosely(call, args->out, args->self->rank, args->self->shape, &out)) {
    return;
  }
  const bool is_coded = args->self->dtype == ACL_HIFLOAT8;
  const fh_view numbers = is_coded ? fh_emit_dequantised(call, args->self) : *args->self;
  if (out.dtype != ACL_HIFLOAT8) return fh_emit_convert(call, &out, &numbers);
  const fh_view floats = fh_emit_as(call, &numbers, ACL_FLOAT);
  fh_emit_to_hifloat8(call, &out, &floats);
}

void fh_plan_inplace_copy(fh_call *call, const fh_inplace_copy_args *args) {
  const bool has_exponents =
      args->self_ref->dtype == ACL_FLOAT8_E8M0 || args->src->dtype == ACL_FLOAT8_E8M0;
  if (has_exponents && !fh_expect_same_dtype(call, args->src, args->self_ref)) return;
  const fh_view source = fh_without_leading_ones(args->src, args->self_ref->rank);
  fh_emit_convert(call, args->self_ref, &source);
}
