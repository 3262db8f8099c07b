#include "ops/elementwise/arithmetic.ops.h"
#include "plan/expect.h"
#include "plan/map.h"

void fh_plan_ger(fh_call *call, const fh_ger_args *args) {
  const fh_view column = fh_view_insert_axis(args->self, 1, 1);
  fh_plan_mul(call, &(fh_mul_args){&column, args->vec2, args->out});
}

// The three components along `axis` of `view`, once it has the shape of `whole`.
static bool expect_vectors(fh_call *call, const fh_view *view, const fh_view *whole, int axis,
                           fh_view components[3]) {
  const int own_axis = axis - (whole->rank - view->rank);
  if (own_axis < 0 || view->shape[own_axis] != 3) {
    return fh_refuse(call, "%s has shape %s; expected size 3 along dim",
                     fh_name_of(call, view).text, fh_shape_text(view).text);
  }
  fh_view spread;
  if (!fh_expect_broadcast(call, view, whole->rank, whole->shape, &spread)) return false;
  for (int i = 0; i < 3; i++) components[i] = fh_view_select(&spread, axis, i);
  return true;
}

void fh_plan_linalg_cross(fh_call *call, const fh_linalg_cross_args *args) {
  // If the shapes conflict, `other` is refused below.
  fh_view whole = *args->self, a[3], b[3], out[3];
  fh_broadcast_shape(&whole.rank, whole.shape, args->other);
  int axis;
  if (!fh_expect_axis(call, "dim", args->dim, whole.rank, &axis) ||
      !fh_expect_same_dtype(call, args->other, args->self) ||
      !fh_expect_same_dtype(call, args->out, args->self) ||
      !expect_vectors(call, args->self, &whole, axis, a) ||
      !expect_vectors(call, args->other, &whole, axis, b) ||
      !fh_expect_shape(call, args->out, whole.rank, whole.shape) ||
      !expect_vectors(call, args->out, &whole, axis, out)) {
    return;
  }
  const fh_dtype type = fh_compute_type(args->self->dtype);
  fh_emit_cross(call, type == ACL_INT32 ? ACL_INT64 : type, a, b, out);
}
