#include "ops/loss/reduction.h"

#include "plan/expect.h"
#include "plan/map.h"
#include "plan/reduce.h"

// Gives `values` the shape of the broadcast, and nothing else of use.
static bool widen(fh_call *call, fh_view *values, const fh_view *view) {
  const fh_text so_far = fh_shape_text(values);
  if (!fh_broadcast_shape(&values->rank, values->shape, view)) {
    return fh_refuse(call, "%s has shape %s, which does not broadcast with %s",
                     fh_name_of(call, view).text, fh_shape_text(view).text, so_far.text);
  }
  return fh_view_broadcast(view, values->rank, values->shape, values) &&
         fh_expect_countable(call, values);
}

static bool begin(fh_call *call, fh_pointwise *pointwise, const fh_view *self,
                  const fh_view *target, int64_t reduction, const fh_view *out) {
  const fh_dtype promoted = fh_promote(self->dtype, target->dtype);
  *pointwise = (fh_pointwise){*self, fh_compute_type(fh_promote(promoted, out->dtype)), 1, out,
                              .divisor = 1};
  if (!widen(call, &pointwise->values, target)) return false;
  if (reduction == FH_LOSS_MEAN) pointwise->share /= (double)fh_view_count(&pointwise->values);
  return true;
}

static bool place_values(fh_call *call, fh_pointwise *pointwise, fh_dtype dtype) {
  const fh_view shape = pointwise->values;
  if (pointwise->is_direct) {
    return fh_expect_shape_loosely(call, pointwise->out, shape.rank, shape.shape,
                                   &pointwise->values);
  }
  pointwise->values = fh_add_temporary(call, dtype, shape.rank, shape.shape);
  return fh_call_ok(call);
}

bool fh_begin_loss(fh_call *call, fh_pointwise *loss, const fh_view *self, const fh_view *target,
                   int64_t reduction, const fh_view *out) {
  if (!begin(call, loss, self, target, reduction, out)) return false;
  loss->is_direct = reduction == FH_LOSS_NONE;
  if (reduction == FH_LOSS_MEAN) {
    loss->divisor = (double)fh_view_count(&loss->values);
    fh_expect_can_hold(call, out, ACL_FLOAT);
  }
  if (!loss->is_direct) fh_expect_shape_loosely(call, out, 0, NULL, &(fh_view){0});
  return place_values(call, loss, loss->type);
}

bool fh_begin_gradient(fh_call *call, fh_pointwise *gradient, const fh_view *grad,
                       const fh_view *self, const fh_view *target, int64_t reduction,
                       const fh_view *out) {
  fh_view *values = &gradient->values;
  if (!begin(call, gradient, self, target, reduction, out) || !widen(call, values, grad))
    return false;
  gradient->is_direct = fh_view_count(out) == fh_view_count(values);
  if (!gradient->is_direct)
    fh_expect_broadcast(call, out, values->rank, values->shape, &(fh_view){0});
  return place_values(call, gradient, gradient->type);
}

void fh_finish_pointwise(fh_call *call, const fh_pointwise *pointwise) {
  if (pointwise->is_direct || !fh_call_ok(call)) return;
  fh_emit_sum_to_shape(call, pointwise->out, &pointwise->values, pointwise->divisor);
}
