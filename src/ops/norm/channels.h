// What the norms of an [N, C, ...] tensor share.
#pragma once

#include "plan/expect.h"

// A tensor with a value for each channel, as `values` of shape [C] and as a `column` of shape
// [1, C, 1...]. Both are null if the tensor is. They point into the struct, which must stay put.
typedef struct {
  const fh_view *values, *column;
  fh_view views[2];
} fh_per_channel;

bool fh_expect_per_channel(fh_call *call, const fh_view *view, const fh_view *x,
                           fh_per_channel *channels);

// `values`, of shape [C], under the shape [1, C, 1...].
fh_view fh_channel_column(const fh_view *values, const fh_view *x);

// Stores `values`, of shape [C], unless `out` is null.
void fh_emit_per_channel(fh_call *call, const fh_view *out, const fh_view *x,
                         const fh_view *values);

bool fh_expect_groups(fh_call *call, const fh_view *x, int64_t groups);

// For a view of the shape of `x`, and for one with a value for each channel: `grouped` gets the
// axes [N, G, C / G, ...] and is returned. Null if the view is, or is refused.
const fh_view *fh_expect_grouped(fh_call *call, const fh_view *view, const fh_view *x,
                                 int64_t groups, fh_view *grouped);
const fh_view *fh_expect_grouped_channels(fh_call *call, const fh_view *view, const fh_view *x,
                                          int64_t groups, fh_view *grouped);

// A statistic of shape [N, G], as a column of the `grouped` input.
bool fh_expect_per_group(fh_call *call, const fh_view *view, const fh_view *grouped,
                         fh_view *column);
