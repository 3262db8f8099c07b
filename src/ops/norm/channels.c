#include "ops/norm/channels.h"

#include "ops/norm/channels.ops.h"
#include "plan/reduce.h"

fh_view fh_channel_column(const fh_view *values, const fh_view *x) {
  const fh_view row = fh_view_insert_axis(values, 0, 1);
  return fh_as_column(&row, x);
}

bool fh_expect_per_channel(fh_call *call, const fh_view *view, const fh_view *x,
                           fh_per_channel *channels) {
  channels->values = channels->column = NULL;
  if (!view) return fh_call_ok(call);
  if (!fh_expect_shape_loosely(call, view, 1, &x->shape[1], &channels->views[0])) return false;
  channels->views[1] = fh_channel_column(&channels->views[0], x);
  channels->values = &channels->views[0];
  channels->column = &channels->views[1];
  return true;
}

void fh_emit_input_gradient(fh_call *call, const fh_view *out, const fh_input_gradient *terms) {
  const fh_view *x = terms->x;
  fh_view shaped;
  if (!fh_expect_shape_loosely(call, out, x->rank, x->shape, &shaped)) return;
  fh_emit_subtract_projections(call, fh_reduce_type(x->dtype), terms->grad, x, terms->mean,
                               terms->weight, terms->scale, terms->slope, terms->shift, &shaped);
}
