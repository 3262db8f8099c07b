// The matrix product's BF16 engine: two products for each lane and instruction. It takes FP8 too,
// since every FP8 value is a normal BF16 value.
#include "device/cpu/gemm/kernels/pack.h"
#include "device/cpu/isa.h"

enum { PAIRED_LANES = 2 * VF32_LANES };

typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));

// Normal values only move their fields. The others are looked up by their low five bits: the
// `subnormals` lowest codes, zero among them, and the `nonfinites` highest.
SIMD_INLINE vf32 bf16_from_fp8(__m256i bytes, int fraction_bits, int bias, int nonfinites,
                               vu16 exceptions) {
  const int subnormals = 1 << fraction_bits;
  const vu16 extended = (vu16)_mm512_cvtepi8_epi16(bytes), code = extended & 0x7f;
  const vu16 normal = (code << (7 - fraction_bits)) + (uint16_t)((127 - bias) << 7);
  const __mmask32 exceptional =
      _mm512_cmpge_epu16_mask((__m512i)(code - (uint16_t)subnormals),
                              _mm512_set1_epi16((int16_t)(128 - nonfinites - subnormals)));
  const vu16 magnitude = (vu16)_mm512_mask_permutexvar_epi16((__m512i)normal, exceptional,
                                                             (__m512i)code, (__m512i)exceptions);
  return (vf32)(magnitude | (extended & 0x8000));
}

SIMD_INLINE vf32 widen_fp8(fh_dtype dtype, __m256i bytes) {
  static const uint16_t e4m3[PAIRED_LANES] = {0,      0x3b00, 0x3b80, 0x3bc0,       0x3c00,
                                              0x3c20, 0x3c40, 0x3c60, [31] = 0x7fc0};
  static const uint16_t e5m2[PAIRED_LANES] = {0,      0x3780, 0x3800, 0x3840, [28] = 0x7f80,
                                              0x7fc0, 0x7fc0, 0x7fc0};
  return dtype == ACL_FLOAT8_E5M2 ? bf16_from_fp8(bytes, 2, 15, 4, (vu16)vf32_load(e5m2))
                                  : bf16_from_fp8(bytes, 3, 7, 1, (vu16)vf32_load(e4m3));
}

// In a run along K, neighbours are already pairs.
SIMD_INLINE vf32 load_along(fh_dtype dtype, const char *from, int64_t run_stride, int64_t runs,
                            int64_t length) {
  (void)run_stride, (void)runs;
  const __mmask32 wanted = (__mmask32)((UINT64_C(1) << length) - 1);
  return dtype == ACL_BF16 ? (vf32)_mm512_maskz_loadu_epi16(wanted, from)
                           : widen_fp8(dtype, _mm256_maskz_loadu_epi8(wanted, from));
}

// Runs that cross K are interleaved, two at a time.
SIMD_INLINE vf32 load_across(fh_dtype dtype, const char *from, int64_t run_stride, int64_t runs,
                             int64_t length) {
  const bool whole = length == VF32_LANES;
  if (dtype == ACL_BF16) {
    vh16 pair[2] = {0};
#pragma GCC unroll 2
    for (int i = 0; i < runs; i++) {
      pair[i] = whole ? vh16_load(from + i * run_stride)
                      : vh16_load_partial(from + i * run_stride, length);
    }
    const vi32 interleaved = vi32_iota() | (vi32_iota() + PAIRED_LANES) << 16;
    return (vf32)_mm512_permutex2var_epi16(_mm512_castsi256_si512((__m256i)pair[0]),
                                           (__m512i)interleaved,
                                           _mm512_castsi256_si512((__m256i)pair[1]));
  }
  vh16 bytes = {0};
#pragma GCC unroll 2
  for (int i = 0; i < runs; i++) {
    const char *run = from + i * run_stride;
    bytes |= vh16_from_q8(whole ? vq8_load(run) : vq8_load_partial(run, length)) << 8 * i;
  }
  return widen_fp8(dtype, (__m256i)bytes);
}

DEFINE_PACKERS(bf16_along, ACL_BF16, load_along, 1, PAIRED_LANES)
DEFINE_PACKERS(e4m3_along, ACL_FLOAT8_E4M3FN, load_along, 1, PAIRED_LANES)
DEFINE_PACKERS(e5m2_along, ACL_FLOAT8_E5M2, load_along, 1, PAIRED_LANES)
DEFINE_PACKERS(bf16_across, ACL_BF16, load_across, 2, VF32_LANES)
DEFINE_PACKERS(e4m3_across, ACL_FLOAT8_E4M3FN, load_across, 2, VF32_LANES)
DEFINE_PACKERS(e5m2_across, ACL_FLOAT8_E5M2, load_across, 2, VF32_LANES)

SIMD_INLINE vf32 dot_pairs(vf32 a, vf32 b, vf32 sum) {
  return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}

static void multiply(fh_gemm_strip *strip) { multiply_strip(strip, dot_pairs); }

const fh_gemm_engine FH_TARGETED(fh_gemm_bf16_engine) = {
    .lanes = VF32_LANES,
    .panel_columns = PANEL_COLUMNS,
    .word_elements = 2,
    .word_dtype = ACL_BF16,
    .multiply = multiply,
    .pack =
        {
            [ACL_BF16] = PACKERS(bf16_across, bf16_along),
            [ACL_FLOAT8_E4M3FN] = PACKERS(e4m3_across, e4m3_along),
            [ACL_FLOAT8_E5M2] = PACKERS(e5m2_across, e5m2_along),
        },
};
