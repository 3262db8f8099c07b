#pragma once

#include "plan/call.h"

// `out` has the dtype of `self`, and its shape once padded by `pad`, which holds (before, after)
// pairs, the last axis's first.
bool fh_expect_padded(fh_call *call, const char *name, const fh_view *self, fh_ints pad,
                      const fh_view *out, fh_view *shaped);
