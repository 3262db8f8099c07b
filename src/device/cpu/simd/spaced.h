// Loads and stores of chosen lanes, whose elements lie `step` elements apart. They touch no other
// element, and loads give zero in the other lanes. Constant steps of 1 and 2 are fast.
#pragma once

#include "base/arith.h"
#include "device/cpu/simd/simd.h"

typedef uint32_t lane_set;  // bit i for lane i

enum { ALL_LANES = (1 << VF32_LANES) - 1, EVEN_BITS = 0x55555555 };

// The lanes [begin, end), each from 0 to VF32_LANES.
SIMD_INLINE lane_set lanes_between(int64_t begin, int64_t end) {
  return ((1U << end) - 1) & ~((1U << begin) - 1);
}

// The same, for bounds that may lie outside the vector.
SIMD_INLINE lane_set lanes_within(int64_t begin, int64_t end) {
  return lanes_between(fh_min(fh_max(begin, 0), VF32_LANES), fh_min(fh_max(end, 0), VF32_LANES));
}

SIMD_INLINE lane_set lanes_where(vi32 mask) {
#if defined(FH_TARGET_AVX512)
  return _mm512_movepi32_mask((__m512i)mask);
#elif defined(FH_TARGET_AVX2)
  return _mm256_movemask_ps((__m256)mask);
#else
  lane_set set = 0;
  for (int lane = 0; lane < VF32_LANES; lane++) set |= (lane_set)(mask[lane] & 1) << lane;
  return set;
#endif
}

SIMD_INLINE void move_lanes(void *to, int64_t to_step, const void *from, int64_t from_step,
                            lane_set set, int64_t size) {
  for (; set; set &= set - 1) {
    const int64_t at = __builtin_ctz(set) * size;
    memcpy((char *)to + at * to_step, (const char *)from + at * from_step, size);
  }
}

#if defined(FH_TARGET_AVX2)
SIMD_INLINE vf32 avx2_load_lanes(const void *p, lane_set set) {
  return _mm256_maskload_ps(p, (__m256i)((vu32)vi32_splat((int32_t)set) << (31 - vi32_iota())));
}
#endif

SIMD_INLINE vf32 vf32_load_spaced(const char *p, int64_t step, lane_set set) {
#if defined(FH_TARGET_AVX512)
  if (step == 1) return _mm512_maskz_loadu_ps((__mmask16)set, p);
  if (step == 2) {
    const uint32_t evens = _pdep_u32(set, EVEN_BITS);
    return _mm512_permutex2var_ps(_mm512_maskz_loadu_ps((__mmask16)evens, p),
                                  (__m512i)(vi32_iota() * 2),
                                  _mm512_maskz_loadu_ps(evens >> 16, p + VECTOR_BYTES));
  }
#elif defined(FH_TARGET_AVX2)
  if (step == 1) return avx2_load_lanes(p, set);
  if (step == 2) {
    const uint32_t evens = _pdep_u32(set, EVEN_BITS);
    const __m256 halves = _mm256_shuffle_ps(avx2_load_lanes(p, evens),
                                            avx2_load_lanes(p + VECTOR_BYTES, evens >> 8), 0x88);
    return (vf32)_mm256_permute4x64_pd((__m256d)halves, 0xd8);
  }
#else
  if (step == 1 && set == ALL_LANES) return vf32_load(p);
#endif
  vf32 x = {0};
  move_lanes(&x, 1, p, step, set, sizeof(float));
  return x;
}

SIMD_INLINE vh16 vh16_load_spaced(const char *p, int64_t step, lane_set set) {
#if defined(FH_TARGET_AVX512)
  if (step == 1) return (vh16)_mm256_maskz_loadu_epi16((__mmask16)set, p);
  if (step == 2) return vh16_from_u32((vu32)_mm512_maskz_loadu_epi16(_pdep_u32(set, EVEN_BITS), p));
#else
  if (step == 1 && set == ALL_LANES) return vh16_load(p);
#endif
  vh16 x = {0};
  move_lanes(&x, 1, p, step, set, sizeof(uint16_t));
  return x;
}

// These store the first `count` lanes.
SIMD_INLINE void vf32_store_spaced(char *p, int64_t step, vf32 x, int64_t count) {
  if (step == 1) return count == VF32_LANES ? vf32_store(p, x) : vf32_store_partial(p, x, count);
#if defined(FH_TARGET_AVX512)
  if (step == 2) {
    const uint32_t evens = _pdep_u32(first_lanes(count), EVEN_BITS);
    _mm512_mask_storeu_ps(p, (__mmask16)evens, vf32_permute(x, vi32_iota() >> 1));
    _mm512_mask_storeu_ps(p + VECTOR_BYTES, evens >> 16, vf32_permute(x, (vi32_iota() >> 1) + 8));
    return;
  }
#endif
  move_lanes(p, step, &x, 1, lanes_between(0, count), sizeof(float));
}

SIMD_INLINE void vh16_store_spaced(char *p, int64_t step, vh16 x, int64_t count) {
  if (step == 1) return count == VF32_LANES ? vh16_store(p, x) : vh16_store_partial(p, x, count);
#if defined(FH_TARGET_AVX512)
  if (step == 2) {
    _mm512_mask_storeu_epi16(p, _pdep_u32(first_lanes(count), EVEN_BITS),
                             (__m512i)vu32_from_h16(x));
    return;
  }
#endif
  move_lanes(p, step, &x, 1, lanes_between(0, count), sizeof(uint16_t));
}
