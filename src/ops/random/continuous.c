#include <math.h>

#include "ops/random/continuous.ops.h"
#include "ops/random/source.h"
#include "plan/expect.h"
#include "plan/map.h"

static fh_view mean_of(fh_call *call, double mean) {
  return fh_add_number(call, "mean", ACL_DOUBLE, fh_number_from_real(mean));
}

static fh_view deviation_of(fh_call *call, double std) {
  if (!(std >= 0)) fh_refuse(call, "std is %g; expected 0 or more", std);
  return fh_add_number(call, "std", ACL_DOUBLE, fh_number_from_real(std));
}

static void plan_normal(fh_call *call, fh_view mean, fh_view std, fh_random_source source,
                        const fh_view *out) {
  fh_emit_draw_normal(call, out->dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT, &mean, &std,
                      &source.seed, &source.offset, out);
}

// The parts of a complex number share its variance, and each has the mean, as in PyTorch.
static void plan_one_normal(fh_call *call, double mean, double std, fh_random_source source,
                            const fh_view *out) {
  const fh_view reals = fh_as_reals(call, out);
  if (fh_dtype_is_complex(out->dtype) && std > 0) std *= M_SQRT1_2;
  plan_normal(call, mean_of(call, mean), deviation_of(call, std), source, &reals);
}

void fh_plan_inplace_normal(fh_call *call, const fh_inplace_normal_args *args) {
  plan_one_normal(call, args->mean, args->std, fh_source_by_value(call, args->seed, args->offset),
                  args->self_ref);
}

void fh_plan_inplace_normal_tensor(fh_call *call, const fh_inplace_normal_tensor_args *args) {
  plan_one_normal(call, args->mean, args->std,
                  fh_source_in_tensors(call, args->seed, args->offset, args->more_offset),
                  args->self_ref);
}

void fh_plan_normal_float_float(fh_call *call, const fh_normal_float_float_args *args) {
  plan_one_normal(call, args->mean, args->std, fh_source_by_value(call, args->seed, args->offset),
                  args->out);
}

void fh_plan_normal_tensor_tensor(fh_call *call, const fh_normal_tensor_tensor_args *args) {
  plan_normal(call, *args->mean, *args->std, fh_source_by_value(call, args->seed, args->offset),
              args->out);
}

void fh_plan_normal_tensor_float(fh_call *call, const fh_normal_tensor_float_args *args) {
  plan_normal(call, *args->mean, deviation_of(call, args->std),
              fh_source_by_value(call, args->seed, args->offset), args->out);
}

void fh_plan_normal_float_tensor(fh_call *call, const fh_normal_float_tensor_args *args) {
  plan_normal(call, mean_of(call, args->mean), *args->std,
              fh_source_by_value(call, args->seed, args->offset), args->out);
}

void fh_plan_sim_thread_exponential(fh_call *call, const fh_sim_thread_exponential_args *args) {
  const fh_view *out = args->self_ref;
  if (!(args->lambd > 0)) fh_refuse(call, "lambd is %g; expected more than 0", args->lambd);
  fh_expect_range(call, "count", args->count, fh_view_count(out), fh_view_count(out));
  // Samplers divide by these values, so none may round to zero.
  const double least = fh_number_load(out->dtype, &(uint64_t){1}).real;
  const fh_random_source source = fh_source_by_value(call, args->seed, args->offset);
  fh_emit_draw_exponential(call, fh_compute_type(out->dtype), 1 / args->lambd, least, &source.seed,
                           &source.offset, out);
}
