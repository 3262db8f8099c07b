// Widening instructions that every target has, but that compilers do not find in C's operators.
#pragma once

#include "device/cpu/simd/simd.h"

// The 64-bit product of each lane's low half with `factor`.
SIMD_INLINE vu64 vu64_multiply_low(vu64 a, uint32_t factor) {
#if defined(FH_TARGET_AVX512)
  return (vu64)_mm512_mul_epu32((__m512i)a, (__m512i)vi64_splat(factor));
#elif defined(FH_TARGET_AVX2)
  return (vu64)_mm256_mul_epu32((__m256i)a, (__m256i)vi64_splat(factor));
#elif defined(FH_TARGET_NEON)
  return (vu64)vmull_n_u32(vmovn_u64((uint64x2_t)a), factor);
#else
  return (a & UINT32_MAX) * (uint64_t)factor;
#endif
}

// VF64_LANES floats.
SIMD_INLINE vf64 vf64_load_f32(const void *p) {
#if defined(FH_TARGET_AVX512)
  return _mm512_cvtps_pd(_mm256_loadu_ps(p));
#elif defined(FH_TARGET_AVX2)
  return _mm256_cvtps_pd(_mm_loadu_ps(p));
#else
  float x __attribute__((vector_size(VECTOR_BYTES / 2)));
  memcpy(&x, p, sizeof x);
  return __builtin_convertvector(x, vf64);
#endif
}
