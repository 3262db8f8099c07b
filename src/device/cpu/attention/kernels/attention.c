#include "device/cpu/attention/kernels/attention.h"

#include <math.h>

#include "base/arith.h"
#include "device/cpu/gemm/kernels/load.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/math.h"

enum {
  MAX_ROWS = 6,
  MAX_VECTORS = VECTOR_REGISTERS >= 32 ? 4 : 2,
  CACHE_LINE = 64,
  PREFETCH_ROWS = 24,
};

SIMD_INLINE void transpose_of(fh_float_rows to, fh_stored_rows from, int64_t n, int64_t depth,
                              fh_dtype dtype) {
  for (int64_t j = 0; j < n; j += VF32_LANES) {
    for (int64_t k = 0; k < depth; k += VF32_LANES) {
      const int64_t lanes = fh_min(depth - k, VF32_LANES);
      vf32 block[VF32_LANES];
#pragma GCC unroll 16
      for (int i = 0; i < VF32_LANES; i++) {
        const char *row = from.data + fh_min(j + i, n - 1) * from.stride;
        block[i] = load_widened(dtype, row + k * element_bytes(dtype), lanes);
      }
      vf32_transpose(block);
#pragma GCC unroll 16
      for (int i = 0; i < VF32_LANES; i++) vf32_store(fh_float_row(to, k + i) + j, block[i]);
    }
  }
}

static void transpose(fh_float_rows to, fh_stored_rows from, int64_t n, int64_t depth) {
  if (from.dtype == ACL_FLOAT16) {
    transpose_of(to, from, n, depth, ACL_FLOAT16);
  } else if (from.dtype == ACL_BF16) {
    transpose_of(to, from, n, depth, ACL_BF16);
  } else {
    transpose_of(to, from, n, depth, ACL_FLOAT);
  }
}

// A tile of one vector takes whatever columns are left; a wider one is whole.
SIMD_INLINE void weighted_tile(const fh_weighted_rows *job, int64_t row, int64_t column, int rows,
                               int vectors, fh_dtype dtype) {
  const int64_t lanes = vectors > 1 ? VF32_LANES : fh_min(job->n - column, VF32_LANES);
  const float *x = fh_float_row(job->x, row);
  const char *w_row = job->w.data + column * element_bytes(dtype);
  // A few rows go at the speed at which w arrives.
  const int64_t prefetched = rows < MAX_ROWS ? vectors * VF32_LANES * element_bytes(dtype) : 0;
  vf32 sums[MAX_ROWS][MAX_VECTORS] = {0};
  for (int64_t k = 0; k < job->depth; k++, w_row += job->w.stride) {
#pragma GCC unroll 4
    for (int64_t at = 0; at < prefetched; at += CACHE_LINE) {
      prefetch_l2(w_row + at + PREFETCH_ROWS * job->w.stride);
    }
    vf32 w[MAX_VECTORS];
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
      w[v] = load_widened(dtype, w_row + v * VF32_LANES * element_bytes(dtype), lanes);
    }
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++) {
      const vf32 weight = vf32_splat(x[i * job->x.stride + k]);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; v++) sums[i][v] = vf32_fma(weight, w[v], sums[i][v]);
    }
  }
  const fh_float_rows out = job->out;
  const bool adds = job->adds;
#pragma GCC unroll 6
  for (int i = 0; i < rows; i++) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
      float *to = fh_float_row(out, row + i) + column + v * VF32_LANES;
      vf32_store(to, adds ? vf32_load(to) + sums[i][v] : sums[i][v]);
    }
  }
}

SIMD_INLINE void weighted_panel(const fh_weighted_rows *job, int64_t column, int vectors,
                                fh_dtype dtype) {
  int64_t row = 0;
  for (; row + MAX_ROWS <= job->m; row += MAX_ROWS) {
    weighted_tile(job, row, column, MAX_ROWS, vectors, dtype);
  }
  if (job->m - row >= 4) {
    weighted_tile(job, row, column, 4, vectors, dtype);
    row += 4;
  }
  if (job->m - row == 3) weighted_tile(job, row, column, 3, vectors, dtype);
  if (job->m - row == 2) weighted_tile(job, row, column, 2, vectors, dtype);
  if (job->m - row == 1) weighted_tile(job, row, column, 1, vectors, dtype);
}

SIMD_INLINE void weighted_rows_of(const fh_weighted_rows *job, fh_dtype dtype) {
  int64_t column = 0;
  for (; column + MAX_VECTORS * VF32_LANES <= job->n; column += MAX_VECTORS * VF32_LANES) {
    weighted_panel(job, column, MAX_VECTORS, dtype);
  }
  for (; column < job->n; column += VF32_LANES) weighted_panel(job, column, 1, dtype);
}

static void weighted_rows(const fh_weighted_rows *job) {
  if (job->w.dtype == ACL_FLOAT16) {
    weighted_rows_of(job, ACL_FLOAT16);
  } else if (job->w.dtype == ACL_BF16) {
    weighted_rows_of(job, ACL_BF16);
  } else {
    weighted_rows_of(job, ACL_FLOAT);
  }
}

SIMD_INLINE vf32 hide_from(vf32 scores, int64_t lane) {
  return vf32_select(vi32_first(lane), scores, vf32_splat(-INFINITY));
}

// Scales the scores and adds the bias, in place. Returns the largest that is not NaN.
SIMD_INLINE float finish_scores(float *scores, const float *bias, float scale, int64_t keys) {
  vf32 peak = vf32_splat(-INFINITY);
  for (int64_t j = 0; j < keys; j += VF32_LANES) {
    vf32 score = vf32_load(scores + j) * scale;
    if (bias) {
      const vf32 shift = vf32_load(bias + j);
      score = vf32_select(shift == -INFINITY, shift, score + shift);
    }
    if (j + VF32_LANES > keys) score = hide_from(score, keys - j);
    vf32_store(scores + j, score);
    peak = vf32_max(score, peak);
  }
  return vf32_max_lane(peak);
}

// e^x, but 0 where that would be subnormal, and so both slow and too small to count.
SIMD_INLINE vf32 weight_of(vf32 x) {
  const vf32 least = vf32_splat(-87.0f);
  return vf32_select(x < least, vf32_zero(), vf32_exp_bounded(vf32_max(least, x)));
}

// Replaces each score by exp(score - base), and returns their sum.
SIMD_INLINE float exponentiate(float *scores, float base, int64_t keys) {
  vf32 total = vf32_zero();
  for (int64_t j = 0; j < keys; j += VF32_LANES) {
    const vf32 weight = weight_of(vf32_load(scores + j) - base);
    vf32_store(scores + j, weight);
    total += weight;
  }
  return vf32_sum(total);
}

static void raise_peak(fh_running_softmax *softmax, float peak, float *sums, int64_t n) {
  if (softmax->peak != -INFINITY) {
    const vf32 factor = weight_of(vf32_splat(softmax->peak - peak));
    for (int64_t d = 0; d < n; d += VF32_LANES) vf32_store(sums + d, vf32_load(sums + d) * factor);
    softmax->total *= factor[0];
  }
  softmax->peak = peak;
}

// Two loops over the rows, so that one row's reduction overlaps the next row's work.
static void softmax(const fh_softmax_tile *job) {
  const fh_softmax_tile tile = *job;
  const float *bias = tile.bias.data;
  for (int64_t i = 0, shared = 0; i < tile.rows; i++) {
    const float peak = finish_scores(fh_float_row(tile.scores, i), bias, tile.scale, tile.keys);
    if (peak > tile.softmax[i].peak) {
      raise_peak(&tile.softmax[i], peak, fh_float_row(tile.sums, i), tile.value_size);
    }
    if (bias && ++shared == tile.rows_per_bias) {
      bias += tile.bias.stride;
      shared = 0;
    }
  }
  for (int64_t i = 0; i < tile.rows; i++) {
    const float base = tile.softmax[i].peak == -INFINITY ? 0.0f : tile.softmax[i].peak;
    tile.softmax[i].total += exponentiate(fh_float_row(tile.scores, i), base, tile.keys);
  }
}

static void hide(float *bias, const uint8_t *mask, int64_t keys) {
  for (int64_t j = 0; j < keys; j += VF32_LANES) {
    const vq8 flags =
        j + VF32_LANES <= keys ? vq8_load(mask + j) : vq8_load_partial(mask + j, keys - j);
    const vi32 hidden = vi32_from_q8(flags) != 0;
    vf32_store(bias + j, vf32_select(hidden, vf32_splat(-INFINITY), vf32_load(bias + j)));
  }
}

static bool is_any_visible(fh_float_rows bias, int64_t rows, int64_t first, int64_t keys) {
  // Under a causal mask, the last row sees the most.
  for (int64_t i = rows - 1; i >= 0; i--) {
    const vi32 visible = vf32_load(fh_float_row(bias, i) + first) != -INFINITY;
    if (vi32_any(visible & vi32_first(keys - first))) return true;
  }
  return false;
}

static fh_key_range visible_keys(fh_float_rows bias, int64_t rows, int64_t keys) {
  int64_t begin = 0, end = fh_round_up(keys, VF32_LANES);
  while (end > 0 && !is_any_visible(bias, rows, end - VF32_LANES, keys)) end -= VF32_LANES;
  while (begin < end && !is_any_visible(bias, rows, begin, keys)) begin += VF32_LANES;
  return (fh_key_range){begin - begin % FH_ATTENTION_PADDING, fh_min(end, keys)};
}

static void blend(float *to, float to_factor, const float *from, float from_factor, int64_t n) {
  for (int64_t d = 0; d < n; d += VF32_LANES) {
    vf32_store(to + d, vf32_load(to + d) * to_factor + vf32_load(from + d) * from_factor);
  }
}

static void divide(float *row, float divisor, int64_t n) {
  for (int64_t d = 0; d < n; d += VF32_LANES) vf32_store(row + d, vf32_load(row + d) / divisor);
}

const fh_attention_kernel_table FH_TARGETED(fh_attention_kernels) = {
    transpose, weighted_rows, softmax, hide, visible_keys, blend, divide};
