// From a dot product to its weight in a softmax.
#pragma once

#include <math.h>

#include "device/cpu/simd/math.h"

SIMD_INLINE vf32 add_bias(vf32 score, vf32 bias, float bias_scale) {
  return vf32_select(bias == -INFINITY, bias, vf32_fma(bias, vf32_splat(bias_scale), score));
}

// What scores are measured from: the peak, unless all are hidden.
SIMD_INLINE vf32 base_of(vf32 peak) { return vf32_select(peak == -INFINITY, vf32_zero(), peak); }

// e^x for x up to about 0, but 0 where that is too small to count. Its relative error grows with
// -x, which leaves it within 2 ULP of the peak's weight of 1, at half the cost of vf32_exp.
SIMD_INLINE vf32 weight_of(vf32 x) {
  // Minimax for the relative error of 2^f on |f| <= 1/2.
  static const float power[] = {1.0f,           0x1.62e42ap-1f, 0x1.ebf9bcp-3f,
                                0x1.c6b752p-5f, 0x1.3cea88p-7f, 0x1.5bba14p-10f};
  // Adding it leaves the exponent field of the nearest power of two in the lowest bits.
  const vf32 rounder = vf32_splat(0x1.8p23f + 127);
  const vf32 t = vf32_max(vf32_splat(-127.0f), x * 0x1.715476p0f), rounded = t + rounder;
  return vf32_polynomial(t - (rounded - rounder), power, 6) * (vf32)((vu32)rounded << 23);
}
