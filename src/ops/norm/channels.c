#include "ops/norm/channels.h"

#include <inttypes.h>

#include "base/arith.h"
#include "plan/convert.h"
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

void fh_emit_per_channel(fh_call *call, const fh_view *out, const fh_view *x,
                         const fh_view *values) {
  fh_per_channel channels;
  if (out && fh_expect_per_channel(call, out, x, &channels))
    fh_emit_convert(call, channels.values, values);
}

bool fh_expect_groups(fh_call *call, const fh_view *x, int64_t groups) {
  const int64_t channels = x->shape[1];
  if (!fh_expect_range(call, "groups", groups, 1, fh_max(channels, 1))) return false;
  return channels % groups == 0 ||
         fh_refuse(call, "groups is %" PRId64 "; expected a divisor of C, %" PRId64, groups,
                   channels);
}

const fh_view *fh_expect_grouped(fh_call *call, const fh_view *view, const fh_view *x,
                                 int64_t groups, fh_view *grouped) {
  if (!view || !fh_expect_shape_loosely(call, view, x->rank, x->shape, grouped)) return NULL;
  *grouped = fh_view_split_axis(grouped, 1, groups);
  return grouped;
}

const fh_view *fh_expect_grouped_channels(fh_call *call, const fh_view *view, const fh_view *x,
                                          int64_t groups, fh_view *grouped) {
  fh_per_channel channels;
  if (!fh_expect_per_channel(call, view, x, &channels) || !view) return NULL;
  *grouped = fh_view_split_axis(channels.column, 1, groups);
  return grouped;
}

bool fh_expect_per_group(fh_call *call, const fh_view *view, const fh_view *grouped,
                         fh_view *column) {
  if (!fh_expect_shape_loosely(call, view, 2, grouped->shape, column)) return false;
  *column = fh_as_column(column, grouped);
  return true;
}
