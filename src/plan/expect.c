#include "plan/expect.h"

#include <inttypes.h>

bool fh_expect_dtype(fh_call *call, const fh_view *view, fh_dtype dtype) {
  if (view->dtype == dtype) return fh_call_ok(call);
  return fh_refuse(call, "%s has dtype %s; expected %s", fh_name_of(call, view).text,
                   fh_dtype_name(view->dtype), fh_dtype_name(dtype));
}

bool fh_expect_same_dtype(fh_call *call, const fh_view *view, const fh_view *other) {
  if (view->dtype == other->dtype) return fh_call_ok(call);
  return fh_refuse(call, "%s has dtype %s; expected %s, the dtype of %s",
                   fh_name_of(call, view).text, fh_dtype_name(view->dtype),
                   fh_dtype_name(other->dtype), fh_name_of(call, other).text);
}

bool fh_expect_can_hold(fh_call *call, const fh_view *out, fh_dtype result) {
  if (fh_can_cast(result, out->dtype)) return fh_call_ok(call);
  return fh_refuse(call, "%s has dtype %s, which cannot hold a result of dtype %s",
                   fh_name_of(call, out).text, fh_dtype_name(out->dtype), fh_dtype_name(result));
}

static bool refuse_shape(fh_call *call, const fh_view *view, int rank, const int64_t *shape) {
  return fh_refuse(call, "%s has shape %s; expected %s", fh_name_of(call, view).text,
                   fh_shape_text(view).text, fh_dims_text(rank, shape).text);
}

bool fh_expect_shape(fh_call *call, const fh_view *view, int rank, const int64_t *shape) {
  return fh_view_has_shape(view, rank, shape) ? fh_call_ok(call)
                                              : refuse_shape(call, view, rank, shape);
}

bool fh_expect_shape_loosely(fh_call *call, const fh_view *view, int rank, const int64_t *shape,
                             fh_view *shaped) {
  if (fh_view_has_shape(view, rank, shape)) {
    *shaped = *view;
    return fh_call_ok(call);
  }
  const fh_view given = fh_view_squeeze(view);
  fh_view result = given;
  result.rank = rank;
  int next = 0;
  for (int axis = 0; axis < rank; axis++) {
    if (shape[axis] != 1 && (next == given.rank || given.shape[next] != shape[axis])) {
      return refuse_shape(call, view, rank, shape);
    }
    result.shape[axis] = shape[axis];
    result.stride[axis] = shape[axis] == 1 ? 0 : given.stride[next++];
  }
  if (next != given.rank) return refuse_shape(call, view, rank, shape);
  *shaped = result;
  return fh_call_ok(call);
}

bool fh_expect_broadcast(fh_call *call, const fh_view *view, int rank, const int64_t *shape,
                         fh_view *broadcast) {
  if (fh_view_broadcast(view, rank, shape, broadcast)) return fh_call_ok(call);
  return fh_refuse(call, "%s has shape %s, which does not broadcast to %s",
                   fh_name_of(call, view).text, fh_shape_text(view).text,
                   fh_dims_text(rank, shape).text);
}

bool fh_expect_countable(fh_call *call, const fh_view *view) {
  if (fh_view_is_representable(view)) return fh_call_ok(call);
  return fh_refuse(call, "%s is too large when repeated to %s", fh_name_of(call, view).text,
                   fh_shape_text(view).text);
}

bool fh_expect_axis(fh_call *call, const char *name, int64_t value, int rank, int *axis) {
  const int count = rank > 0 ? rank : 1;
  if (!fh_expect_range(call, name, value, -count, count - 1)) return false;
  *axis = (int)(value < 0 ? value + count : value);
  return true;
}

bool fh_expect_range(fh_call *call, const char *name, int64_t value, int64_t low, int64_t high) {
  if (value >= low && value <= high) return fh_call_ok(call);
  if (high == INT64_MAX) {
    return fh_refuse(call, "%s is %" PRId64 "; expected at least %" PRId64, name, value, low);
  }
  if (low == high) return fh_refuse(call, "%s is %" PRId64 "; expected %" PRId64, name, value, low);
  return fh_refuse(call, "%s is %" PRId64 "; expected %" PRId64 " to %" PRId64, name, value, low,
                   high);
}
