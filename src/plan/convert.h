// Converting and filling. prim/map.h gives the rules of rounding and range; a real dtype takes a
// complex number's real part.
#pragma once

#include "plan/call.h"

// Copies `source`, broadcast to the shape of `target`, between any dtypes of whole bytes.
void fh_emit_convert(fh_call *call, const fh_view *target, const fh_view *source);

// `view` itself if it has this dtype, and otherwise a dense temporary that holds it converted.
fh_view fh_emit_as(fh_call *call, const fh_view *view, fh_dtype dtype);

void fh_emit_fill(fh_call *call, const fh_view *target, fh_number number);

static inline void fh_emit_zeros(fh_call *call, const fh_view *target) {
  fh_emit_fill(call, target, fh_number_from_integer(0));
}
