// What the operators that rearrange one tensor into another share.
#pragma once

#include "plan/copy.h"
#include "plan/expect.h"

// `out` has the dtype of `self` and, size-1 axes apart, this shape, under which it becomes
// `shaped`.
bool fh_expect_result(fh_call *call, const fh_view *out, const fh_view *self, int rank,
                      const int64_t *shape, fh_view *shaped);

// Copies `source` into `out`, which must match it as above.
void fh_emit_result(fh_call *call, const fh_view *out, const fh_view *source);
