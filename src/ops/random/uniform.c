#include <math.h>

#include "ops/random/uniform.ops.h"
#include "plan/expect.h"
#include "plan/map.h"

// The next value of a floating dtype below one of its own. Away from zero, the values of each sign
// have consecutive bits.
static double next_below(double value, fh_dtype dtype) {
  uint64_t bits = 0;
  fh_number_store(fh_number_from_real(value == 0 ? -0.0 : value), dtype, &bits);
  bits += value > 0 ? -1 : 1;
  return fh_number_load(dtype, &bits).real;
}

static void plan_uniform(fh_call *call, const fh_view *out, double from, double to,
                         const fh_view *seed, const fh_view *offset, uint64_t own_seed,
                         uint64_t own_offset) {
  const double low = fh_number_as(fh_number_from_real(from), out->dtype).real;
  const double high = fh_number_as(fh_number_from_real(to), out->dtype).real;
  if (!(from <= to) || !isfinite(low) || !isfinite(high)) {
    fh_refuse(call, "low and high are %g and %g; expected finite values of %s, in that order", from,
              to, fh_dtype_name(out->dtype));
    return;
  }
  fh_emit_draw_uniform(call, fh_compute_type(out->dtype), low, high,
                       fmax(low, next_below(high, out->dtype)), seed, offset, own_seed, own_offset,
                       out);
}

void fh_plan_inplace_uniform(fh_call *call, const fh_inplace_uniform_args *args) {
  plan_uniform(call, args->self_ref, args->low, args->high, NULL, NULL, args->seed, args->offset);
}

void fh_plan_inplace_uniform_tensor(fh_call *call, const fh_inplace_uniform_tensor_args *args) {
  fh_view seed, offset;
  if (fh_expect_shape_loosely(call, args->seed, 0, args->seed->shape, &seed) &&
      fh_expect_shape_loosely(call, args->offset, 0, args->offset->shape, &offset)) {
    plan_uniform(call, args->self_ref, args->low, args->high, &seed, &offset, 0, args->more_offset);
  }
}
