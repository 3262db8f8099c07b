// Operations between the neighbouring lanes of a vector, and on the nibbles within a lane.
#pragma once

#include "device/cpu/simd/simd.h"

#define QUAD(at, a, b, c, d) (at) + (a), (at) + (b), (at) + (c), (at) + (d)

#if VECTOR_BYTES == 64
#define IN_QUADS(...) \
  QUAD(0, __VA_ARGS__), QUAD(4, __VA_ARGS__), QUAD(8, __VA_ARGS__), QUAD(12, __VA_ARGS__)
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#define LOW_PAIRS 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_PAIRS 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif VECTOR_BYTES == 32
#define IN_QUADS(...) QUAD(0, __VA_ARGS__), QUAD(4, __VA_ARGS__)
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
#define LOW_PAIRS 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH_PAIRS 4, 12, 5, 13, 6, 14, 7, 15
#else
#define IN_QUADS(...) QUAD(0, __VA_ARGS__)
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#define LOW_PAIRS 0, 4, 1, 5
#define HIGH_PAIRS 2, 6, 3, 7
#endif

// The even and the odd lanes of a, then of b.
SIMD_INLINE vf32 vf32_evens(vf32 a, vf32 b) { return __builtin_shufflevector(a, b, EVEN_LANES); }
SIMD_INLINE vf32 vf32_odds(vf32 a, vf32 b) { return __builtin_shufflevector(a, b, ODD_LANES); }

// Turns evens and odds back into the two vectors that they came from.
SIMD_INLINE void vf32_interleave(vf32 v[2]) {
  const vf32 evens = v[0], odds = v[1];
  v[0] = __builtin_shufflevector(evens, odds, LOW_PAIRS);
  v[1] = __builtin_shufflevector(evens, odds, HIGH_PAIRS);
}

// The even or the odd lanes of a and b, in an order that only vf32_zip knows: it stays within each
// 16 bytes, where shuffles are cheapest.
SIMD_INLINE vf32 vf32_unzip(vf32 a, vf32 b, bool odd) {
  return odd ? __builtin_shufflevector(a, b, IN_QUADS(1, 3, VF32_LANES + 1, VF32_LANES + 3))
             : __builtin_shufflevector(a, b, IN_QUADS(0, 2, VF32_LANES, VF32_LANES + 2));
}

// Gives back a, or b if `second`.
SIMD_INLINE vf32 vf32_zip(vf32 evens, vf32 odds, bool second) {
  return second
             ? __builtin_shufflevector(evens, odds, IN_QUADS(2, VF32_LANES + 2, 3, VF32_LANES + 3))
             : __builtin_shufflevector(evens, odds, IN_QUADS(0, VF32_LANES, 1, VF32_LANES + 1));
}

SIMD_INLINE vf32 vf32_pair_sums(vf32 a, vf32 b) { return vf32_evens(a, b) + vf32_odds(a, b); }

// The sum of every four neighbouring lanes, through four vectors.
SIMD_INLINE vf32 vf32_quad_sums(const vf32 v[4]) {
  return vf32_pair_sums(vf32_pair_sums(v[0], v[1]), vf32_pair_sums(v[2], v[3]));
}

// Lane i, for i below 4, is the sum of the lanes of v[i].
SIMD_INLINE vf32 vf32_four_sums(const vf32 v[4]) {
#if VECTOR_BYTES == 32
  // The same sums, with a single shuffle across the halves, which is the slow kind.
  const vf32 halves = _mm256_hadd_ps(_mm256_hadd_ps(v[0], v[1]), _mm256_hadd_ps(v[2], v[3]));
  return halves + _mm256_permute2f128_ps(halves, halves, 1);
#else
  vf32 sums = vf32_quad_sums(v);
#pragma GCC unroll 2
  for (int lanes = VF32_LANES; lanes > 4; lanes /= 2) sums = vf32_pair_sums(sums, sums);
  return sums;
#endif
}

// The low four bits of each lane, read as a signed number.
SIMD_INLINE vf32 vf32_from_i4(vi32 x) {
#if VECTOR_BYTES == 64
  const vf32 values = {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1};
  return _mm512_permutexvar_ps((__m512i)x, values);
#else
  return vf32_from_i32((vi32)((vu32)x << 28) >> 28);
#endif
}
