#include <math.h>

#include "ops/elementwise/arithmetic.ops.h"
#include "ops/elementwise/foreach.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/reduce.h"

static bool expect_same_length(fh_call *call, fh_view_list out, fh_view_list x) {
  return out.count == x.count ||
         fh_refuse(call, "out has %d members; expected %d, as x has", out.count, x.count);
}

static bool expect_one_element(fh_call *call, const fh_view *view, fh_view *element) {
  return fh_expect_shape_loosely(call, view, 0, view->shape, element);
}

static void emit_norm(fh_call *call, const fh_view *out, const fh_view *x, double order) {
  const fh_reduce_params norm = {
      .op = FH_REDUCE_NORM, .compute = fh_reduce_type(x->dtype), .divisor = 1, .order = order};
  fh_emit_reduce(call, out, x, NULL, norm);
}

void fh_plan_foreach_copy(fh_call *call, const fh_foreach_copy_args *args) {
  if (!expect_same_length(call, args->out, args->x)) return;
  for (int32_t i = 0; i < args->x.count; i++) {
    fh_emit_convert(call, &args->out.views[i], &args->x.views[i]);
  }
}

void fh_plan_foreach_zero_inplace(fh_call *call, const fh_foreach_zero_inplace_args *args) {
  for (int32_t i = 0; i < args->x.count; i++) fh_emit_zeros(call, &args->x.views[i]);
}

void fh_plan_foreach_norm(fh_call *call, const fh_foreach_norm_args *args) {
  const double order = args->order->real;
  if (!expect_same_length(call, args->out, args->x)) return;
  for (int32_t i = 0; i < args->x.count; i++) {
    const fh_view *x = &args->x.views[i];
    if (fh_view_count(x) == 0 && !(order >= 0 && order < INFINITY)) {
      fh_refuse(call, "%s is empty, and so has no norm of order %g", fh_name_of(call, x).text,
                order);
    }
    fh_view out;
    if (!expect_one_element(call, &args->out.views[i], &out)) return;
    emit_norm(call, &out, x, order);
  }
}

// Each member is scaled straight after it is checked, while it may still be in a cache.
void fh_plan_foreach_non_finite_check_and_unscale(
    fh_call *call, const fh_foreach_non_finite_check_and_unscale_args *args) {
  fh_view found, scale;
  if (!expect_one_element(call, args->found_inf, &found) ||
      !expect_one_element(call, args->inv_scale, &scale)) {
    return;
  }
  const fh_view largest = fh_add_temporary(call, ACL_DOUBLE, 0, found.shape);
  for (int32_t i = 0; i < args->scaled_grads.count; i++) {
    const fh_view *grad = &args->scaled_grads.views[i];
    if (fh_view_count(grad) == 0) continue;
    emit_norm(call, &largest, grad, INFINITY);
    fh_emit_flag_non_finite(call, &largest, &found, &found);
    fh_plan_mul(call, &(fh_mul_args){grad, &scale, grad});
  }
}
