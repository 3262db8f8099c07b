// Scans along the last axis, for operators. The views have one shape, of rank 1 or more.
#pragma once

#include "plan/call.h"
#include "prim/scan.h"

// prim/scan.h gives the meaning. Sums and products may also be complex, if both views are.
// `positions` may be null. Empty views add no step.
void fh_emit_scan(fh_call *call, fh_reduce_op op, const fh_view *out, const fh_view *input,
                  const fh_view *positions);

// The scan by maps alone, each of which doubles the span that has been folded. The result is a
// temporary of `type`: DOUBLE, INT64 or COMPLEX128.
fh_view fh_emit_doubling_scan(fh_call *call, fh_reduce_op op, fh_dtype type, const fh_view *input);
