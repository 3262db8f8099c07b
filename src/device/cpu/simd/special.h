// Elementary functions that only maps need, with the bounds of math.h.
#pragma once

#include <math.h>

#include "device/cpu/simd/math.h"
#include "device/cpu/simd/round.h"

// 2 ((1 + excess) 2^(n - 1) - 1/2), whose halving keeps n = 128 finite.
SIMD_INLINE vf32 vf32_expm1(vf32 x) {
  const exp_parts e = split_exp(vf32_max(vf32_splat(-20.0f), vf32_min(vf32_splat(89.0f), x)));
  const vf32 half = vf32_scale(vf32_splat(0.5f), e.n);
  const vf32 far = 2.0f * vf32_fma(e.excess, half, half - 0.5f);
  return vf32_copysign(vf32_select(e.n == 0.0f, e.excess, far), x);
}

// Exact for whole arguments.
SIMD_INLINE vf32 vf32_exp2(vf32 x) {
  x = vf32_max(vf32_splat(-152.0f), vf32_min(vf32_splat(129.0f), x));
  const vf32 n = vf32_round(x);
  return vf32_scale(split_exp((x - n) * (float)M_LN2).excess + 1.0f, n);
}

// The logarithm of the rounded sum, corrected by what the rounding lost.
SIMD_INLINE vf32 vf32_log1p(vf32 x) {
  const vf32 sum = x + 1.0f, correction = (x - (sum - 1.0f)) / sum;
  return vf32_copysign(
      vf32_log(sum) + vf32_select(vf32_is_nan(correction), vf32_zero(), correction), x);
}

SIMD_INLINE vf32 vf32_erf(vf32 x) {
  // Minimax for erf(x) = x + x p(x^2) up to 0.9, and for erf(x) = 1 - e^q(x) from there to 4.
  static const float p[] = {0x1.06eba6p-3f,  -0x1.8126ecp-2f, 0x1.ce1b62p-4f,
                            -0x1.b697a4p-6f, 0x1.477bbap-8f,  -0x1.3b0134p-11f};
  static const float q[] = {-0x1.74297ep-13f, -0x1.20b434p0f,  -0x1.462cacp-1f, -0x1.aa2342p-4f,
                            0x1.6cfd4ep-6f,   -0x1.90825ap-9f, 0x1.9d87cep-13f};
  const vf32 a = vf32_min(vf32_splat(4.0f), vf32_abs(x));
  const vf32 near = vf32_fma(a, vf32_polynomial(a * a, p, 6), a);
  const vf32 far = 1.0f - vf32_exp_bounded(vf32_polynomial(a, q, 7));
  return vf32_copysign(vf32_select(a < 0.9f, near, far), x);
}

// Within 8 ULP.
SIMD_INLINE vf32 vf32_erfc(vf32 x) {
  // Minimax for the relative error of erfc(a) = e^(-a^2) t q(t), where t = 2 / (2 + a).
  static const float q[] = {0x1.20d5b4p-2f,  0x1.21a15ap-2f, 0x1.e9043cp-3f,  0x1.cc9154p-3f,
                            -0x1.8a90f6p-4f, 0x1.ab6fa8p-2f, -0x1.54985ap-1f, 0x1.b36e36p-2f,
                            -0x1.f23d66p-4f, 0x1.8892b6p-7f};
  const vf32 a = vf32_min(vf32_splat(10.1f), vf32_abs(x)), t = 2.0f / (a + 2.0f);
  // The exponential would magnify what squaring loses. Twelve bits have an exact square.
  const vf32 square = a * a, high = (vf32)((vi32)a & ~0xfff);
  const vf32 lost = vf32_fma(a - high, a + high, high * high - square);
  const vf32 factor = t * vf32_polynomial(t, q, 10);
  const vf32 tail = vf32_exp_bounded(-square) * vf32_fma(factor, -lost, factor);
  return vf32_select(x < 0.0f, 2.0f - tail, tail);
}

// x times a polynomial in w = -log(1 - x^2) or, in the tails, in its root. The form is M. Giles's.
SIMD_INLINE vf32 vf32_erfinv(vf32 x) {
  static const float p[] = {0x1.805c5ep0f,   0x1.f91e8ap-3f,   -0x1.11c98cp-8f,  -0x1.4866f2p-10f,
                            0x1.ca60d2p-13f, -0x1.4bd042p-18f, -0x1.d8bc68p-19f, 0x1.ee251ep-22f,
                            0x1.e22354p-26f, -0x1.1bc194p-27f};
  static const float q[] = {0x1.6a9efcp1f,   0x1.006db8p0f,   0x1.3559c6p-7f,
                            -0x1.f38d54p-8f, 0x1.77a2bp-8f,   -0x1.e194e6p-9f,
                            0x1.64f86p-10f,  0x1.abc618p-14f, -0x1.b1b12p-13f};
  const vf32 w = -vf32_log((1.0f - x) * (1.0f + x));
  const vf32 middle = vf32_polynomial(w - 2.5f, p, 10);
  const vf32 tail = vf32_polynomial(vf32_sqrt(w) - 3.0f, q, 9);
  return x * vf32_select(w < 5.0f, middle, vf32_select(w == INFINITY, w, tail));
}

// Exact. With a fused multiply-add, a quotient of under 23 bits leaves an exact remainder.
SIMD_INLINE vf32 vf32_fmod(vf32 x, vf32 y) {
  const vf32 a = vf32_abs(x), b = vf32_abs(y), ratio = a / b;
  if (!VECTOR_HAS_FMA || vi32_any(~((ratio < 0x1p23f) & (b < INFINITY)))) {
    for (int i = 0; i < VF32_LANES; i++) x[i] = fmodf(x[i], y[i]);
    return x;
  }
  const vf32 left = vf32_fma(vf32_trunc(ratio), -b, a);
  return vf32_copysign(vf32_select(left < 0.0f, left + b, left), x);
}
