// Streams FP8 B past a few rows of FP8 A. Decoding B is nearly all of the work, so it is done on
// whole vectors of bytes, and only as far as a BF16 value that is too small by a power of two. A is
// made larger to match.
#include "base/arith.h"
#include "device/cpu/gemm/kernels/gemm.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/simd.h"

enum {
  PATCH_ROWS = FH_GEMM_STREAMED_FP8_ROWS,
  PATCH_VECTORS = 4,
  PATCH_COLUMNS = PATCH_VECTORS * VF32_LANES,
  PATCH_DEPTH = 4 * VF32_LANES,
};

typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));

extern const fh_gemm_row_kernels fh_gemm_rows_avx512;

// A code's magnitude is raised until the normal values start at 0x80. That leaves room below for
// the subnormals to be normalised, and they alone pass a byte shuffle, which looks up how far each
// must drop.
typedef struct {
  fh_dtype dtype;
  int fraction_bits;
  uint8_t largest_finite;
  float a_scale;
  vq8 drops;
} format;

static const format e4m3 = {
    ACL_FLOAT8_E4M3FN, 3, 0x7e, 0x1p105f, {0, 0, 0, 0, 0, 0, 0, 0, 0x78, 17, 10, 7, 4, 3, 2, 1}};
static const format e5m2 = {
    ACL_FLOAT8_E5M2, 2, 0x7b, 0x1p81f, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x7c, 5, 2, 1}};

// Decodes the even bytes into `words[0]` and the odd ones into `words[1]`.
SIMD_INLINE void decode(const format *of, __m512i codes, vu16 words[2], __m512i *largest) {
  const vu8 magnitudes = (vu8)codes & 0x7f;
  *largest = _mm512_max_epu8(*largest, (__m512i)magnitudes);
  const vu8 raised = magnitudes + (uint8_t)(0x80 - (1 << of->fraction_bits));
  const __m512i drops = _mm512_broadcast_i32x4((__m128i)of->drops);
  const vu8 normal = raised - (vu8)_mm512_shuffle_epi8(drops, (__m512i)raised);
#pragma GCC unroll 2
  for (int odd = 0; odd < 2; odd++) {
    // One multiplication both picks the byte and shifts it.
    const __m512i shift = _mm512_set1_epi16((int16_t)(0x80 >> of->fraction_bits << 8 * odd));
    const vu16 signs = (vu16)codes << (8 - 8 * odd) & 0x8000;
    words[odd] = (vu16)_mm512_maddubs_epi16((__m512i)normal, shift) | signs;
  }
}

// Each 16 columns lie across the four vectors: the even and odd ones of the first 8, then the rest.
SIMD_INLINE void add_in_order(float *total, const vf32 sums[PATCH_VECTORS], int64_t columns) {
  const vi32 zipped = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
#pragma GCC unroll 2
  for (int half = 0; half < 2; half++, total += 2 * VF32_LANES, columns -= 2 * VF32_LANES) {
    const vf32 first = _mm512_permutex2var_ps(sums[0], (__m512i)(zipped + 8 * half), sums[1]);
    const vf32 rest = _mm512_permutex2var_ps(sums[2], (__m512i)(zipped + 8 * half), sums[3]);
    float *const next = total + VF32_LANES;
    if (columns > 0) vf32_store(total, vf32_load(total) + _mm512_shuffle_f32x4(first, rest, 0x44));
    if (columns > VF32_LANES) {
      vf32_store(next, vf32_load(next) + _mm512_shuffle_f32x4(first, rest, 0xee));
    }
  }
}

SIMD_INLINE __m512i load_codes(const char *from, int64_t count) {
  return count == PATCH_COLUMNS ? _mm512_loadu_si512(from)
                                : _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, count), from);
}

// Returns false, and adds nothing, if this part of B has an infinity or a NaN.
SIMD_INLINE bool add_patch(const format *of, const fh_gemm_stream *patch, int rows,
                           const int32_t a[PATCH_ROWS][PATCH_DEPTH / 2]) {
  vf32 sums[PATCH_ROWS][PATCH_VECTORS] = {0};
  __m512i largest = {0};
  const char *b = patch->b;
  for (int64_t pair = 0; pair < patch->depth / 2; pair++, b += 2 * patch->b_step) {
    prefetch_l2((const void *)((uintptr_t)b + PATCH_DEPTH * patch->b_step));
    prefetch_l2((const void *)((uintptr_t)b + (PATCH_DEPTH + 1) * patch->b_step));
    const __m512i upper = load_codes(b, patch->columns);
    const __m512i lower = load_codes(b + patch->b_step, patch->columns);
    vu16 words[PATCH_VECTORS];
    decode(of, _mm512_unpacklo_epi16(upper, lower), words, &largest);
    decode(of, _mm512_unpackhi_epi16(upper, lower), words + 2, &largest);
#pragma GCC unroll 4
    for (int row = 0; row < rows; row++) {
      const __m512bh repeated = (__m512bh)vi32_splat(a[row][pair]);
#pragma GCC unroll 4
      for (int v = 0; v < PATCH_VECTORS; v++) {
        sums[row][v] = _mm512_dpbf16_ps(sums[row][v], repeated, (__m512bh)words[v]);
      }
    }
  }
  if (_mm512_cmpgt_epu8_mask(largest, _mm512_set1_epi8((char)of->largest_finite))) return false;
#pragma GCC unroll 4
  for (int row = 0; row < rows; row++) {
    add_in_order(patch->sums + row * patch->sums_row, sums[row], patch->columns);
  }
  return true;
}

// Takes a copy, so that the caller's can stay in registers.
static void stream_widened(const format *of, fh_gemm_stream part) {
  fh_gemm_rows_avx512.stream[of->dtype](&part);
}

// Scales FP32 values that came from FP8, and makes them BF16. Both steps are exact.
SIMD_INLINE void pair_up(const format *of, const char *from, int64_t count, int32_t *pairs) {
  for (int64_t i = 0; i < count; i += VF32_LANES) {
    const vf32 x = vf32_load_partial(from + i * sizeof(float), fh_min(count - i, VF32_LANES));
    vh16_store(pairs + i / 2, (vh16)_mm512_cvtneps_pbh(x * of->a_scale));
  }
}

// An even number of steps, up to PATCH_DEPTH, across all columns.
SIMD_INLINE void stream_band(const format *of, fh_gemm_stream band, int rows) {
  int32_t a[PATCH_ROWS][PATCH_DEPTH / 2];
  for (int row = 0; row < rows; row++) pair_up(of, band.a + row * band.a_row, band.depth, a[row]);
  int64_t left = band.columns;
  for (band.columns = PATCH_COLUMNS; left >= PATCH_COLUMNS; left -= PATCH_COLUMNS) {
    if (!add_patch(of, &band, rows, a)) stream_widened(of, band);
    band.b += PATCH_COLUMNS;
    band.sums += PATCH_COLUMNS;
  }
  band.columns = left;
  if (left > 0 && !add_patch(of, &band, rows, a)) stream_widened(of, band);
}

SIMD_INLINE void stream_matrix(const format *of, const fh_gemm_stream *whole) {
  for (int64_t k = 0, depth = 0; k < whole->depth; k += depth) {
    depth = fh_max(fh_min(whole->depth - k, PATCH_DEPTH) & -2, 1);
    fh_gemm_stream band = *whole;
    band.depth = depth;
    band.a += k * FH_GEMM_WORD_BYTES;
    band.b += k * band.b_step;
    if (depth == 1) {
      stream_widened(of, band);
    } else if (band.rows == 1) {
      stream_band(of, band, 1);
    } else if (band.rows == 2) {
      stream_band(of, band, 2);
    } else if (band.rows == 3) {
      stream_band(of, band, 3);
    } else {
      stream_band(of, band, PATCH_ROWS);
    }
  }
}

static void stream_e4m3(const fh_gemm_stream *stream) { stream_matrix(&e4m3, stream); }
static void stream_e5m2(const fh_gemm_stream *stream) { stream_matrix(&e5m2, stream); }

fh_gemm_streamer *const FH_TARGETED(fh_gemm_fp8_streamers)[FH_DTYPE_LIMIT] = {
    [ACL_FLOAT8_E4M3FN] = stream_e4m3,
    [ACL_FLOAT8_E5M2] = stream_e5m2,
};
