// What the kernels of both uses of Winograd's method share. Each transform is one along a line,
// applied down the columns and then along the rows.
#pragma once

#include "device/cpu/convolution/kernels/winograd.h"
#include "device/cpu/simd/simd.h"

enum { TERMS = FH_WINOGRAD_TERMS, SIDE = 4, TAPS = 9 };

SIMD_INLINE void transform_inputs(vf32 *x, int64_t step) {
  const vf32 a = x[0], b = x[step], c = x[2 * step], d = x[3 * step];
  x[0] = a - c;
  x[step] = b + c;
  x[2 * step] = c - b;
  x[3 * step] = b - d;
}

SIMD_INLINE void load_terms(vf32 x[TERMS], const float *from, int64_t term) {
#pragma GCC unroll 16
  for (int i = 0; i < TERMS; i++, from += term) x[i] = vf32_load(from);
}

SIMD_INLINE void store_terms(float *to, int64_t term, const vf32 x[TERMS]) {
#pragma GCC unroll 16
  for (int i = 0; i < TERMS; i++, to += term) vf32_store(to, x[i]);
}
