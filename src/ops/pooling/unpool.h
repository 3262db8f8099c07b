#pragma once

#include "plan/call.h"

// `to` becomes zeros, and then each element of `from` replaces or adds to that at its index in the
// last `axes` axes of `to`, flattened. `indices` has the shape of `from`.
void fh_emit_unpool(fh_call *call, const fh_view *to, const fh_view *from, const fh_view *indices,
                    int axes, bool adds);
