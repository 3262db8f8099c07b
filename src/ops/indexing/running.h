// Running sums of counts, which turn lengths into places.
#pragma once

#include "plan/call.h"

// Returns a temporary of the inclusive sums along the last axis: INT64, unless the terms are
// floats.
fh_view fh_emit_running_sums(fh_call *call, const fh_view *terms);

// Returns, for each of 0 to `length` - 1, how many of `cuts` are at or before it: the segment that
// it lies in. A cut outside 0 to `length` is a fault.
fh_view fh_emit_segments(fh_call *call, const fh_view *cuts, int64_t length);

// Gives, for each of `total` places, the segment that it lies in, where segment i has lengths[i]
// places. It is a fault, with `complaint`, if a length is negative or they add up to another total.
bool fh_emit_origins(fh_call *call, const fh_view *lengths, int64_t total, const char *complaint,
                     fh_view *origins);

// The same, into integers of rank 1 that have a place each.
bool fh_emit_origins_into(fh_call *call, const fh_view *origins, const fh_view *lengths,
                          const char *complaint);
