// Running sums of counts, which turn lengths into places.
#pragma once

#include "plan/call.h"

// Returns an INT64 temporary of the inclusive sums along the last axis.
fh_view fh_emit_running_sums(fh_call *call, const fh_view *counts);

// Returns, for each of 0 to `length` - 1, how many of `cuts` are at or before it: the segment that
// it lies in. A cut outside 0 to `length` is a fault.
fh_view fh_emit_segments(fh_call *call, const fh_view *cuts, int64_t length);
