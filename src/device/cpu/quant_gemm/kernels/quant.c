#include "device/cpu/quant_gemm/kernels/quant.h"

#include "device/cpu/gemm/kernels/dot_tile.h"
#include "device/cpu/isa.h"

enum { MAX_ROWS = VECTOR_REGISTERS >= 32 ? 4 : 2, PAIR = 2 * VF32_LANES };

// PAIR weights from the k-th: for INT8 in order, and for INT4 the even ones and then the odd ones.
SIMD_INLINE void load_weights(const char *row, int64_t k, fh_dtype dtype, vf32 w[2]) {
  if (dtype == ACL_INT8) {
    w[0] = vf32_load_i8(row + k);
    w[1] = vf32_load_i8(row + k + VF32_LANES);
  } else {
    const vi32 bytes = vi32_from_q8(vq8_load(row + (k >> 1)));
    w[0] = vf32_from_i4(bytes);
    w[1] = vf32_from_i32(bytes >> 4);
  }
}

static void arrange_for_nibbles(float *to, const float *x, int64_t depth) {
  for (int64_t k = 0; k < depth; k += PAIR) {
    const vf32 low = vf32_load(x + k), high = vf32_load(x + k + VF32_LANES);
    vf32_store(to + k, vf32_evens(low, high));
    vf32_store(to + k + VF32_LANES, vf32_odds(low, high));
  }
}

// Adds the products of FH_QUANT_GROUP_STEP weights of one column with each row of x.
SIMD_INLINE void add_step(vf32 sums[MAX_ROWS][COLUMNS], int column, fh_float_rows x,
                          const char *weights, int64_t k, vf32 scale, int rows, fh_dtype dtype) {
  vf32 unscaled = vf32_zero();
#pragma GCC unroll 4
  for (int at = 0; at < FH_QUANT_GROUP_STEP; at += PAIR) {
    vf32 w[2];
    load_weights(weights, k + at, dtype, w);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
      const float *xs = x.data + k + at + half * VF32_LANES;
      if (rows == 1) {  // one row is cheaper to scale afterwards
        unscaled = at + half ? vf32_fma(vf32_load(xs), w[half], unscaled) : vf32_load(xs) * w[half];
        continue;
      }
      const vf32 scaled = w[half] * scale;
#pragma GCC unroll 4
      for (int i = 0; i < rows; i++) {
        sums[i][column] = vf32_fma(vf32_load(xs + i * x.stride), scaled, sums[i][column]);
      }
    }
  }
  if (rows == 1) sums[0][column] = vf32_fma(unscaled, scale, sums[0][column]);
}

SIMD_INLINE void dot_tile(const fh_quant_dots *job, int64_t row, int64_t index, int64_t ahead,
                          int rows, fh_dtype dtype) {
  const fh_dots *dots = &job->dots;
  const fh_float_rows x = {fh_float_row(dots->x, row), dots->x.stride};
  const char *w[COLUMNS];
  const char *scales[COLUMNS];
  find_columns(dots->w, index, dots->n, w);
  find_columns(job->scales, index, dots->n, scales);
  vf32 sums[MAX_ROWS][COLUMNS] = {0};
  for (int64_t k = 0, group = 0, group_end = job->group_size; k < dots->depth;) {
#pragma GCC unroll 4
    for (int j = 0; j < COLUMNS; j++) {
      prefetch_l2(w[j] + (dtype == ACL_INT8 ? k : k >> 1) + ahead);
      add_step(sums, j, x, w[j], k, vf32_splat(((const float *)scales[j])[group]), rows, dtype);
    }
    k += FH_QUANT_GROUP_STEP;
    if (k == group_end) {
      group++;
      group_end += job->group_size;
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < rows; i++) store_sums(dots, row + i, index, sums[i]);
}

SIMD_INLINE void dots_of(fh_quant_dots job, fh_dtype dtype) {
  const int64_t m = job.dots.m, depth = job.dots.depth;
  const int64_t ahead = prefetch_distance(dtype == ACL_INT8 ? depth : depth / 2, job.dots.w.stride);
  for (int64_t index = 0; index < count_tiles(job.dots.n); index++) {
    int64_t row = 0;
    for (; row + MAX_ROWS <= m; row += MAX_ROWS) dot_tile(&job, row, index, ahead, MAX_ROWS, dtype);
    for (; MAX_ROWS > 2 && row + 2 <= m; row += 2) dot_tile(&job, row, index, ahead, 2, dtype);
    if (row < m) dot_tile(&job, row, index, ahead, 1, dtype);
  }
}

static void dots(const fh_quant_dots *job) {
  if (job->dots.w.dtype == ACL_INT8) {
    dots_of(*job, ACL_INT8);
  } else {
    dots_of(*job, ACL_INT4);
  }
}

SIMD_INLINE void dequantize_of(float *to, fh_quant_run run, fh_dtype dtype) {
  for (int64_t k = 0; k < run.count; k += PAIR) {
    const int64_t step = (uint64_t)k / FH_QUANT_GROUP_STEP;
    vf32 w[2];
    load_weights(run.weights, k, dtype, w);
    if (dtype == ACL_INT4) vf32_interleave(w);
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
      if (run.offsets) w[half] += run.offsets[step];
      vf32_store(to + k + half * VF32_LANES, w[half] * run.scales[step]);
    }
  }
}

static void dequantize(float *to, const fh_quant_run *run) {
  if (run->dtype == ACL_INT8) {
    dequantize_of(to, *run, ACL_INT8);
  } else {
    dequantize_of(to, *run, ACL_INT4);
  }
}

SIMD_INLINE vf32 load_in_order(const char *row, int64_t at, int64_t count, fh_dtype dtype) {
  if (dtype == ACL_INT8) {
    return count == VF32_LANES ? vf32_load_i8(row + at) : vf32_load_i8_partial(row + at, count);
  }
  const vi32 bytes = vi32_from_q8(vq8_load_partial(row + at / 2, (count + 1) / 2));
  vf32 w[2] = {vf32_from_i4(bytes), vf32_from_i32(bytes >> 4)};
  vf32_interleave(w);
  return w[0];
}

static void dequantize_patch(fh_float_rows to, const fh_quant_patch *patch) {
  const fh_stored_rows weights = patch->weights;
  for (int64_t j = 0; j < patch->columns; j += VF32_LANES) {
    const int64_t count = fh_min(patch->columns - j, VF32_LANES);
    const vf32 scales = vf32_load(patch->scales + j), offsets = vf32_load(patch->offsets + j);
    for (int64_t k = 0; k < patch->rows; k += VF32_LANES) {
      vf32 block[VF32_LANES];
#pragma GCC unroll 16
      for (int i = 0; i < VF32_LANES; i++) {
        const char *row = weights.data + fh_min(k + i, patch->rows - 1) * weights.stride;
        prefetch_l2(row + CACHE_LINE);
        block[i] = (load_in_order(row, j, count, weights.dtype) + offsets) * scales;
      }
      vf32_transpose(block);
#pragma GCC unroll 16
      for (int i = 0; i < VF32_LANES; i++) {
        if (i < count) vf32_store(fh_float_row(to, j + i) + k, block[i]);
      }
    }
  }
}

const fh_quant_kernel_table FH_TARGETED(fh_quant_kernels) = {dots, arrange_for_nibbles, dequantize,
                                                             dequantize_patch};
