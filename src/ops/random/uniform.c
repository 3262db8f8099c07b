#include <math.h>

#include "ops/random/source.h"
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

static void plan_uniform(fh_call *call, const fh_view *self, double from, double to,
                         fh_random_source source) {
  const fh_view out = fh_as_reals(call, self);
  const double low = fh_number_as(fh_number_from_real(from), out.dtype).real;
  const double high = fh_number_as(fh_number_from_real(to), out.dtype).real;
  if (!(from <= to) || !isfinite(low) || !isfinite(high)) {
    fh_refuse(call, "low and high are %g and %g; expected finite values of %s, in that order", from,
              to, fh_dtype_name(out.dtype));
    return;
  }
  fh_emit_draw_uniform(call, fh_compute_type(out.dtype), low, high,
                       fmax(low, next_below(high, out.dtype)), &source.seed, &source.offset, &out);
}

void fh_plan_inplace_uniform(fh_call *call, const fh_inplace_uniform_args *args) {
  plan_uniform(call, args->self_ref, args->low, args->high,
               fh_source_by_value(call, args->seed, args->offset));
}

void fh_plan_inplace_uniform_tensor(fh_call *call, const fh_inplace_uniform_tensor_args *args) {
  plan_uniform(call, args->self_ref, args->low, args->high,
               fh_source_in_tensors(call, args->seed, args->offset, args->more_offset));
}

// `noise` is null outside training.
static void plan_rrelu(fh_call *call, const fh_view *self, const fh_view *noise, double lower,
                       double upper, fh_random_source source, const fh_view *out) {
  if (!(lower <= upper)) {
    fh_refuse(call, "lower and upper are %g and %g; expected them in that order", lower, upper);
  }
  fh_view result;
  if (!fh_expect_shape_loosely(call, out, self->rank, self->shape, &result)) return;
  const fh_dtype type = fh_compute_type(self->dtype);
  if (noise) {
    fh_emit_draw_slopes(call, type, self, lower, upper, &source.seed, &source.offset, &result,
                        noise);
  } else {
    fh_emit_apply_slope(call, type, self, (lower + upper) / 2, &result);
  }
}

void fh_plan_r_relu_with_noise(fh_call *call, const fh_r_relu_with_noise_args *args) {
  plan_rrelu(call, args->self, args->noise, args->lower->real, args->upper->real,
             fh_source_by_value(call, args->seed, args->offset), args->out);
}

void fh_plan_inplace_r_relu_with_noise(fh_call *call,
                                       const fh_inplace_r_relu_with_noise_args *args) {
  plan_rrelu(call, args->self, args->noise, args->lower->real, args->upper->real,
             fh_source_by_value(call, args->seed, args->offset), args->self);
}
