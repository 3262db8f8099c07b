// Quantised dot products, as a template over x86's ways to multiply unsigned bytes by signed ones.
// The weights are made unsigned by a bias, and x is three signed digits in base 256.
#pragma once

#include "device/cpu/gemm/kernels/dot_tile.h"
#include "device/cpu/gemm/kernels/load.h"
#include "device/cpu/quant_gemm/kernels/quant.h"

enum {
  STEP = FH_QUANT_GROUP_STEP,
  SPAN = STEP * VF32_LANES,  // the weights whose scales fill a vector
  STEP_VECTORS = STEP / VF32_LANES,
  DIGITS = 3,
  TOP_BIT = 21,  // four products with INT8 weights must fit in a lane
};

// What multiplies one vector of weights: its bytes, or its low and then its high nibbles.
typedef struct {
  vi32 digits[2][DIGITS];  // the most significant first
  vi32 bias;               // what the weights' bias adds to each lane
} chunk;

typedef struct {
  vf32 units;   // of each step's integers
  vi32 groups;  // of each step, counted from the first
  vi32 in_row;  // a mask of the steps
  int64_t first_group, group_count;
  chunk chunks[SPAN / VECTOR_BYTES];
} span;
_Static_assert(FH_DIGITS_MAX_DEPTH / SPAN * sizeof(span) <= FH_DIGITS_BYTES, "a row must fit");

SIMD_INLINE int parts_of(fh_dtype dtype) { return dtype == ACL_INT4 ? 2 : 1; }

SIMD_INLINE vi32 with_bias(vi32 w, int part, fh_dtype dtype) {
  if (dtype == ACL_INT8) return w ^ (int32_t)0x80808080;
  return (w >> 4 * part & 0x0f0f0f0f) ^ 0x08080808;
}

// Replaces `count` vectors of weights by their products with `c`, which may wrap until the bias is
// taken off. Each target defines it.
SIMD_INLINE void multiply_biased(const chunk *c, vi32 *w, int count, fh_dtype dtype);

SIMD_INLINE void store_digits(vi32 digits[DIGITS], int64_t byte, vf32 whole) {
  // Adding 128 to each place turns the unsigned digits of the sum into signed ones.
  const vu32 bytes = ((vu32)vi32_nearest(whole) + 0x808080) ^ 0x808080;
#pragma GCC unroll 3
  for (int i = 0; i < DIGITS; i++) {
    vq8_store((char *)&digits[i] + byte, vq8_from_u32(bytes >> 8 * (DIGITS - 1 - i)));
  }
}

SIMD_INLINE vf32 larger_bits(vf32 a, vf32 b) { return (vf32)vi32_max((vi32)a, (vi32)b); }

// The exponent of each step's largest magnitude, or of 1 for zeros; NaN counts as the largest.
SIMD_INLINE vi32 top_exponents(const float *x, int64_t steps) {
  vf32 tops[VF32_LANES];
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) {
    const float *step = x + fh_min(i, steps - 1) * STEP;
    tops[i] = vf32_abs(vf32_load(step));
#pragma GCC unroll 4
    for (int64_t v = 1; v < STEP_VECTORS; v++) {
      tops[i] = larger_bits(tops[i], vf32_abs(vf32_load(step + v * VF32_LANES)));
    }
  }
#pragma GCC unroll 4
  for (int count = VF32_LANES / 2; count > 0; count /= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
      tops[i] = larger_bits(vf32_evens(tops[2 * i], tops[2 * i + 1]),
                            vf32_odds(tops[2 * i], tops[2 * i + 1]));
    }
  }
  return (((vi32)tops[0] >> 23) - 127) & ((vi32)tops[0] != 0);
}

SIMD_INLINE bool split_span(span *s, const float *x, int64_t count, fh_dtype dtype) {
  const vi32 exponents = top_exponents(x, count / STEP);
  if (vi32_any((exponents < -60) | (exponents > 60))) return false;
  s->in_row = vi32_first(count / STEP);
  s->units = vf32_pow2(exponents - TOP_BIT);
  const vf32 factors = vf32_pow2(TOP_BIT - exponents);

  const int64_t width = VECTOR_BYTES * parts_of(dtype);
  for (int64_t k = 0; k < fh_round_up(count, width); k += 2 * (int64_t)VF32_LANES) {
    const vf32 low = k < count ? vf32_load(x + k) * factors[k / STEP] : vf32_zero();
    const vf32 high = k < count ? vf32_load(x + k + VF32_LANES) * factors[k / STEP] : vf32_zero();
    chunk *c = &s->chunks[k / width];
    if (dtype == ACL_INT8) {
      store_digits(c->digits[0], k % width, low);
      store_digits(c->digits[0], k % width + VF32_LANES, high);
    } else {
      store_digits(c->digits[0], k % width / 2, vf32_evens(low, high));
      store_digits(c->digits[1], k % width / 2, vf32_odds(low, high));
    }
  }
  for (int64_t i = 0; i * width < count; i++) {
    s->chunks[i].bias = vi32_splat(0);
    multiply_biased(&s->chunks[i], &s->chunks[i].bias, 1, dtype);
  }
  return true;
}

SIMD_INLINE bool split_row(void *digits, const float *x, int64_t depth, int64_t group_size,
                           fh_dtype dtype) {
  span *s = digits;
  for (int64_t k = 0; k < depth; k += SPAN, s++) {
    const int64_t count = fh_min(depth - k, SPAN);
    s->first_group = k / group_size;
    s->group_count = (k + count - 1) / group_size - s->first_group + 1;
    const vf32 starts = vf32_from_i32(vi32_iota() * STEP + (int32_t)(k % group_size));
    s->groups = vi32_from_f32(starts / (float)group_size);
    if (!split_span(s, x + k, count, dtype)) return false;
  }
  return true;
}

typedef struct {
  const char *w[COLUMNS], *scales[COLUMNS];
  vf32 step_scales[COLUMNS], sums[COLUMNS];
  int64_t w_ahead, scales_ahead;
} tile;

SIMD_INLINE void add_chunk(tile *t, const chunk *c, int64_t at, int64_t bytes, vi32 steps,
                           fh_dtype dtype) {
  vi32 w[COLUMNS];
#pragma GCC unroll 4
  for (int j = 0; j < COLUMNS; j++) {
    prefetch_l2(t->w[j] + at + t->w_ahead);
    w[j] = (vi32)load_widened(ACL_FLOAT, t->w[j] + at, bytes / 4);
  }
  multiply_biased(c, w, COLUMNS, dtype);
#pragma GCC unroll 4
  for (int j = 0; j < COLUMNS; j++) {
    const vi32 products = (vi32)((vu32)w[j] - (vu32)c->bias);
    const vf32 scale = vf32_permute(t->step_scales[j], steps);
    t->sums[j] = vf32_fma(vf32_from_i32(products), scale, t->sums[j]);
  }
}

SIMD_INLINE void load_scales(tile *t, const span *s, fh_dtype dtype) {
#pragma GCC unroll 4
  for (int j = 0; j < COLUMNS; j++) {
    const char *from = t->scales[j] + s->first_group * element_bytes(dtype);
    prefetch_l2(from + t->scales_ahead);
    const vf32 scales = load_widened(dtype, from, s->group_count);
    t->step_scales[j] = (vf32)((vi32)vf32_permute(scales, s->groups) & s->in_row) * s->units;
  }
}

SIMD_INLINE void dots_of(fh_quant_dots job, const span *spans, fh_dtype dtype,
                         fh_dtype scale_dtype) {
  const int parts = parts_of(dtype);
  const int64_t row_bytes = job.dots.depth / parts;
  tile t;
  t.w_ahead = prefetch_distance(row_bytes, job.dots.w.stride);
  t.scales_ahead = (PREFETCH_BYTES / row_bytes + 2) * job.scales.stride;
  for (int64_t index = 0; index < count_tiles(job.dots.n); index++) {
    find_columns(job.dots.w, index, job.dots.n, t.w);
    find_columns(job.scales, index, job.dots.n, t.scales);
#pragma GCC unroll 4
    for (int j = 0; j < COLUMNS; j++) t.sums[j] = vf32_zero();
    int64_t at = 0;
    for (const span *s = spans; at < row_bytes; s++) {
      load_scales(&t, s, scale_dtype);
      const int64_t end = fh_min(at + SPAN / parts, row_bytes);
      const chunk *c = s->chunks;
      vi32 steps = vi32_iota() * 4 * parts / STEP;
      for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES, steps += VECTOR_BYTES * parts / STEP) {
        add_chunk(&t, c++, at, VECTOR_BYTES, steps, dtype);
      }
      if (at < end) add_chunk(&t, c, at, (end - at) & (VECTOR_BYTES - 1), steps, dtype);
      at = end;
    }
    store_sums(&job.dots, 0, index, t.sums);
  }
}

SIMD_INLINE void multiply_row(const fh_quant_dots *job, const span *spans, fh_dtype dtype) {
  if (job->scales.dtype == ACL_FLOAT16) {
    dots_of(*job, spans, dtype, ACL_FLOAT16);
  } else if (job->scales.dtype == ACL_BF16) {
    dots_of(*job, spans, dtype, ACL_BF16);
  } else {
    dots_of(*job, spans, dtype, ACL_FLOAT);
  }
}
