// INT8 products on VNNI, which multiplies unsigned bytes by signed ones. B is made unsigned by
// adding 128, and 128 times the sum of each row of A is taken off again. All of it wraps, so is
// exact.
#include "device/cpu/gemm/kernels/pack.h"
#include "device/cpu/isa.h"

enum { WORD_ELEMENTS = 4 };

// The assembly keeps each sum in its register, as in vf32_accumulate.
SIMD_INLINE vf32 dot_bytes(vf32 a, vf32 unsigned_b, vf32 sum) {
  __asm__("vpdpbusd %1, %2, %0" : "+v"(sum) : "v"(a), "v"(unsigned_b));
  return sum;
}

SIMD_INLINE vf32 made_unsigned(vf32 bytes) { return (vf32)((vu32)bytes ^ 0x80808080); }

SIMD_INLINE vf32 load_bytes(const char *from, int64_t count) {
  return count >= VECTOR_BYTES ? vf32_load(from)
                               : (vf32)_mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, count), from);
}

SIMD_INLINE vf32 load_along(fh_dtype dtype, const char *from, int64_t run_stride, int64_t runs,
                            int64_t length) {
  (void)run_stride, (void)runs;
  const vf32 bytes = load_bytes(from, length);
  return dtype == ACL_UINT8 ? made_unsigned(bytes) : bytes;
}

// Of a vector taken as 4 x 4 words.
SIMD_INLINE vf32 transposed_words(vf32 x) {
  return vf32_permute(x, (vi32_iota() & 3) << 2 | vi32_iota() >> 2);
}

SIMD_INLINE vf32 load_across(fh_dtype dtype, const char *from, int64_t run_stride, int64_t runs,
                             int64_t length) {
  __m512i quarters = _mm512_setzero_si512();
#pragma GCC unroll 4
  for (int i = 0; i < runs; i++, from += run_stride) {
    const vq8 run = length == VF32_LANES ? vq8_load(from) : vq8_load_partial(from, length);
    quarters = _mm512_mask_broadcast_i32x4(quarters, (__mmask16)(0xf << 4 * i), (__m128i)run);
  }
  const vi32 order = 0x0c080400 + (vi32_iota() & 3) * 0x01010101;
  const vf32 bytes =
      (vf32)_mm512_shuffle_epi8((__m512i)transposed_words((vf32)quarters), (__m512i)order);
  return dtype == ACL_UINT8 ? made_unsigned(bytes) : bytes;
}

// The dtype here is that of the packed bytes.
DEFINE_PACKERS(a_across, ACL_INT8, load_across, WORD_ELEMENTS, VF32_LANES)
DEFINE_PACKERS(b_along, ACL_UINT8, load_along, 1, VECTOR_BYTES)

static void a_along_straight(const fh_gemm_packing *packing) {
  pack_straight(packing, (word_source){ACL_INT8, load_along, 1, VECTOR_BYTES});
}

static void b_across_straight(const fh_gemm_packing *packing) {
  pack_straight(packing, (word_source){ACL_UINT8, load_across, WORD_ELEMENTS, VF32_LANES});
}

// The sums of the lanes of four vectors.
SIMD_INLINE __m128i lane_sums(const vf32 x[4]) {
  __m512i pairs[2];
#pragma GCC unroll 2
  for (int64_t i = 0; i < 2; i++) {
    const __m512i even = (__m512i)x[2 * i], odd = (__m512i)x[2 * i + 1];
    pairs[i] = _mm512_add_epi32(_mm512_unpacklo_epi32(even, odd), _mm512_unpackhi_epi32(even, odd));
  }
  const __m512i quarters = _mm512_add_epi32(_mm512_unpacklo_epi64(pairs[0], pairs[1]),
                                            _mm512_unpackhi_epi64(pairs[0], pairs[1]));
  const __m256i halves =
      _mm256_add_epi32(_mm512_castsi512_si256(quarters), _mm512_extracti64x4_epi64(quarters, 1));
  return _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
}

enum { BAND_ROWS = FH_GEMM_STRIP_ROWS };

// A band's rows are summed together, since one alone would wait for each of its own additions.
static void remove_band_excess(const fh_gemm_stream *s, int64_t first, int64_t rows) {
  vf32 parts[8] = {0};
  for (int64_t k = 0; k < s->depth; k += VECTOR_BYTES) {
#pragma GCC unroll 6
    for (int i = 0; i < BAND_ROWS; i++) {
      const char *from = s->a + (first + fh_min(i, rows - 1)) * s->a_row + k;
      parts[i] = dot_bytes(load_bytes(from, s->depth - k), made_unsigned(vf32_zero()), parts[i]);
    }
  }
  const __m128i totals[] = {lane_sums(parts), lane_sums(parts + 4)};
  uint32_t excess[8];
  memcpy(excess, totals, sizeof excess);
  for (int64_t i = 0; i < rows; i++) {
    float *const sums = s->sums + (first + i) * s->sums_row, *const end = sums + s->columns;
    for (float *at = sums; at < end; at += VF32_LANES) {
      vf32_store(at, (vf32)((vu32)vf32_load(at) - excess[i]));
    }
  }
}

static void remove_excess(const fh_gemm_stream *s) {
  for (int64_t row = 0; row < s->rows; row += BAND_ROWS) {
    remove_band_excess(s, row, fh_min(s->rows - row, BAND_ROWS));
  }
}

static void multiply(fh_gemm_strip *strip) {
  multiply_and_join(strip, dot_bytes, join_integers);
  for (int64_t i = 0; i < strip->segments; i++) {
    remove_excess(&(fh_gemm_stream){strip->rows, strip->columns, strip->steps * WORD_ELEMENTS,
                                    strip->a + i * strip->a_segment, .a_row = strip->a_row,
                                    .sums = strip->sums, strip->sums_row});
  }
}

// ---- A few rows, by a B that is dense along N

enum { PATCH_STEPS = 4, PATCH_DEPTH = PATCH_STEPS * WORD_ELEMENTS };

// Sixteen rows of up to 64 columns, with as many rows again fetched ahead.
SIMD_INLINE void stream_patch(const fh_gemm_stream *s, int64_t k, int64_t depth, int64_t column,
                              int64_t count) {
  vf32 words[PATCH_STEPS][4];
#pragma GCC unroll 4
  for (int step = 0; step < PATCH_STEPS; step++) {
    __m512i rows[WORD_ELEMENTS];
#pragma GCC unroll 4
    for (int i = 0; i < WORD_ELEMENTS; i++) {
      const int64_t row = step * WORD_ELEMENTS + i;
      const char *from = s->b + (k + row) * s->b_step + column;
      prefetch_l2((const void *)((uintptr_t)from + PATCH_DEPTH * s->b_step));
      // Unpacking works within quarters, so the words are first put where that needs them.
      rows[i] = (__m512i)transposed_words(made_unsigned(load_bytes(from, row < depth ? count : 0)));
    }
    const __m512i pairs[] = {
        _mm512_unpacklo_epi8(rows[0], rows[1]), _mm512_unpacklo_epi8(rows[2], rows[3]),
        _mm512_unpackhi_epi8(rows[0], rows[1]), _mm512_unpackhi_epi8(rows[2], rows[3])};
#pragma GCC unroll 2
    for (int v = 0; v < 4; v += 2) {
      words[step][v] = (vf32)_mm512_unpacklo_epi16(pairs[v], pairs[v + 1]);
      words[step][v + 1] = (vf32)_mm512_unpackhi_epi16(pairs[v], pairs[v + 1]);
    }
  }
  for (int64_t row = 0; row < s->rows; row++) {
    int32_t a[PATCH_STEPS];  // zeros beyond the depth, as packed
    memcpy(a, s->a + row * s->a_row + k, sizeof a);
#pragma GCC unroll 4
    for (int64_t v = 0; v < 4; v++) {
      if (v * VF32_LANES >= count) break;
      float *const at = s->sums + row * s->sums_row + column + v * VF32_LANES;
      vf32 sum = vf32_load(at);
#pragma GCC unroll 4
      for (int step = 0; step < PATCH_STEPS; step++) {
        sum = dot_bytes((vf32)vi32_splat(a[step]), words[step][v], sum);
      }
      vf32_store(at, sum);
    }
  }
}

static void stream(const fh_gemm_stream *given) {
  const fh_gemm_stream s = *given;  // a copy, which the stores cannot alias
  for (int64_t k = 0; k < s.depth; k += PATCH_DEPTH) {
    for (int64_t column = 0; column < s.columns; column += VECTOR_BYTES) {
      if (s.depth - k >= PATCH_DEPTH && s.columns - column >= VECTOR_BYTES) {
        stream_patch(&s, k, PATCH_DEPTH, column, VECTOR_BYTES);
      } else {
        stream_patch(&s, k, s.depth - k, column, s.columns - column);
      }
    }
  }
  remove_excess(given);
}

// ---- By a B that is dense along K, which needs no packing

enum { DOT_COLUMNS = 4 };

typedef vf32 dot_sums[BAND_ROWS][DOT_COLUMNS];

// Some columns of B, and the bands of A that pass over them. Each band fetches its share of the
// next columns, so that memory is kept evenly busy.
typedef struct {
  const char *b[DOT_COLUMNS];
  int64_t column, ahead, ahead_step;
} dot_pass;

SIMD_INLINE void dot_step(dot_sums sums, const fh_gemm_stream *s, const char *a, dot_pass *pass,
                          int64_t k, int64_t count, int rows) {
  vf32 weights[DOT_COLUMNS];
#pragma GCC unroll 4
  for (int c = 0; c < DOT_COLUMNS; c++) {
    prefetch_l2((const void *)((uintptr_t)pass->b[c] + pass->ahead));
    weights[c] = made_unsigned(load_bytes(pass->b[c] + k, count));
  }
  pass->ahead += pass->ahead_step;
#pragma GCC unroll 6
  for (int row = 0; row < rows; row++) {
    const vf32 x = load_bytes(a + row * s->a_row + k, count);
#pragma GCC unroll 4
    for (int c = 0; c < DOT_COLUMNS; c++) sums[row][c] = dot_bytes(x, weights[c], sums[row][c]);
  }
}

SIMD_INLINE void dot_tile(const fh_gemm_stream *s, dot_pass *pass, int64_t first_row, int rows) {
  const char *const a = s->a + first_row * s->a_row;
  dot_sums sums = {0};
  int64_t k = 0;
  for (; k + VECTOR_BYTES <= s->depth; k += VECTOR_BYTES)
    dot_step(sums, s, a, pass, k, VECTOR_BYTES, rows);
  if (k < s->depth) dot_step(sums, s, a, pass, k, s->depth - k, rows);
#pragma GCC unroll 6
  for (int row = 0; row < rows; row++) {
    __m128i *const at = (__m128i *)(s->sums + (first_row + row) * s->sums_row + pass->column);
    _mm_storeu_si128(at, _mm_add_epi32(_mm_loadu_si128(at), lane_sums(sums[row])));
  }
}

// The last column stands in for any beyond it, whose sums fall in the padding.
static void dot(const fh_gemm_stream *given) {
  const fh_gemm_stream s = *given;
  const int64_t rest = s.rows % BAND_ROWS;
  const int64_t bands = s.rows / BAND_ROWS + __builtin_popcountll(rest);
  for (int64_t column = 0; column < s.columns; column += DOT_COLUMNS) {
    dot_pass pass = {.column = column, DOT_COLUMNS * s.b_step, fh_ceil_div(VECTOR_BYTES, bands)};
    for (int c = 0; c < DOT_COLUMNS; c++)
      pass.b[c] = s.b + fh_min(column + c, s.columns - 1) * s.b_step;
    int64_t row = 0;
    for (; row + BAND_ROWS <= s.rows; row += BAND_ROWS) dot_tile(&s, &pass, row, BAND_ROWS);
    if (rest & 4) dot_tile(&s, &pass, row, 4);
    if (rest & 2) dot_tile(&s, &pass, row, 2);
    if (rest & 1) dot_tile(&s, &pass, s.rows - 1, 1);
  }
  remove_excess(given);
}

const fh_gemm_byte_kernels FH_TARGETED(fh_gemm_bytes) = {
    .engine =
        {
            .lanes = VF32_LANES,
            .panel_columns = PANEL_COLUMNS,
            .word_elements = WORD_ELEMENTS,
            .word_dtype = ACL_INT8,
            .multiply = multiply,
            .pack = {[ACL_INT8] = {{b_across_straight, a_across_transposed},
                                   {a_along_straight, b_along_transposed}}},
        },
    .stream = stream,
    .dot = dot,
};
