#pragma once

#include "plan/call.h"

// out = slices, with each along the first axis scaled down, if need be, to a norm of `most`. The
// two have one shape, are not empty, and may be the same view.
void fh_emit_renorm(fh_call *call, const fh_view *out, const fh_view *slices, double order,
                    double most);
