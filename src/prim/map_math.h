// What rows of map_functions.table need beyond the C library.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/arith.h"

// By repeated squaring. Only 1 and -1 have a negative power that does not truncate to zero.
FH_ANY_DEVICE int64_t fh_integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
  uint64_t result = 1;
  for (uint64_t square = base; exponent != 0; exponent >>= 1, square *= square) {
    if (exponent & 1) result *= square;
  }
  return (int64_t)result;
}

// Of the magnitudes, by Euclid's method. A 32-bit division is the faster.
FH_ANY_DEVICE uint64_t fh_gcd(int64_t x, int64_t y) {
  uint64_t a = x < 0 ? -(uint64_t)x : (uint64_t)x, b = y < 0 ? -(uint64_t)y : (uint64_t)y;
  while (b != 0) {
    const uint64_t left = (a | b) >> 32 ? a % b : (uint32_t)a % (uint32_t)b;
    a = b;
    b = left;
  }
  return a;
}

FH_ANY_DEVICE float fh_exponent_of(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return (float)(bits >> 23 & 0xff) - 127;
}

// Halley's method, from Winitzki's estimate, which is good to three digits.
FH_ANY_DEVICE double fh_erfinv(double y) {
  const double a = fabs(y);
  if (!(a < 1)) return a == 1 ? y * INFINITY : NAN;
  const double w = -log1p(-a) - log1p(a), middle = 2 / (M_PI * 0.147) - w / 2;
  double x = a < 0.01 ? a / M_2_SQRTPI : sqrt(sqrt(middle * middle + w / 0.147) - middle);
  for (int i = 0; i < 3; i++) {
    const double excess = a < 0.5 ? erf(x) - a : (1 - a) - erfc(x);
    const double step = excess / (M_2_SQRTPI * exp(-x * x));
    x -= step / (1 + x * step);
  }
  return copysign(x, y);
}
