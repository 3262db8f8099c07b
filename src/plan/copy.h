// Copies between views of one dtype.
#pragma once

#include "plan/call.h"

// dst = src, broadcast to the shape of `dst`; refuses a `src` that does not broadcast or has
// another dtype. An empty `dst` adds no step. Not for sub-byte dtypes.
void fh_emit_copy(fh_call *call, const fh_view *dst, const fh_view *src);

// `view` itself if it is dense, and otherwise a dense temporary that holds a copy of it.
fh_view fh_emit_dense(fh_call *call, const fh_view *view);
