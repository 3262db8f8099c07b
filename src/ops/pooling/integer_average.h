#pragma once

#include "plan/resample.h"

// Each element of `out` is the sum of a box of `image` over a divisor, exactly, and truncated.
// The divisor is a product: divisors[axis] has a factor for each of that axis's spans.
void fh_emit_integer_average(fh_call *call, const fh_view *out, const fh_view *image, int axes,
                             const fh_taps *taps, const int64_t *const *divisors);
