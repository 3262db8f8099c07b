// Rounding to whole numbers, which keeps the sign of a zero. vf32_round takes a tie to the even
// one.
#pragma once

#include "device/cpu/simd/simd.h"

#if defined(FH_TARGET_AVX512)

SIMD_INLINE vf32 vf32_round(vf32 x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT); }
SIMD_INLINE vf32 vf32_floor(vf32 x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF); }
SIMD_INLINE vf32 vf32_trunc(vf32 x) { return _mm512_roundscale_ps(x, _MM_FROUND_TO_ZERO); }

#elif defined(FH_TARGET_AVX2)

SIMD_INLINE vf32 vf32_round(vf32 x) { return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT); }
SIMD_INLINE vf32 vf32_floor(vf32 x) { return _mm256_round_ps(x, _MM_FROUND_TO_NEG_INF); }
SIMD_INLINE vf32 vf32_trunc(vf32 x) { return _mm256_round_ps(x, _MM_FROUND_TO_ZERO); }

#else

// Adding 2^23 leaves no fraction bits.
SIMD_INLINE vf32 vf32_round(vf32 x) {
  const vf32 size = vf32_abs(x);
  return vf32_select(size < 0x1p23f, vf32_copysign(size + 0x1p23f - 0x1p23f, x), x);
}

SIMD_INLINE vf32 vf32_floor(vf32 x) {
  const vf32 nearest = vf32_round(x);
  return vf32_select(nearest > x, nearest - 1.0f, nearest);
}

SIMD_INLINE vf32 vf32_trunc(vf32 x) { return vf32_copysign(vf32_floor(vf32_abs(x)), x); }

#endif
