// The scores of a few queries, as a template over the multiply-add.
#pragma once

#include "base/arith.h"
#include "device/cpu/attention/kernels/product.h"
#include "device/cpu/gemm/kernels/load.h"
#include "device/cpu/simd/pairs.h"

// A register tile is some queries by four keys, or by four vectors of values.
enum { MAX_ROWS = VECTOR_REGISTERS >= 32 ? 4 : 2, COLUMNS = 4, CACHE_LINE = 64 };

typedef vf32 tile_sums[MAX_ROWS][COLUMNS];

typedef struct {
  const fh_score_tile *tile;
  fh_float_rows own;  // the queries, or their sums
  const fh_row_list *list, *ahead;
  const float *decay;
  float factor;
} decoding;

SIMD_INLINE void add_products(tile_sums sums, fh_float_rows queries, const char *const *keys,
                              int64_t at, int64_t lanes, int rows, fh_dtype dtype,
                              multiply_add *product) {
  vf32 query[MAX_ROWS];
#pragma GCC unroll 4
  for (int i = 0; i < rows; i++) query[i] = vf32_load(fh_float_row(queries, i) + at);
#pragma GCC unroll 4
  for (int j = 0; j < COLUMNS; j++) {
    const vf32 key = load_widened(dtype, keys[j] + at * element_bytes(dtype), lanes);
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) sums[i][j] = product(query[i], key, sums[i][j]);
  }
}

// Where a tile's scores fill a vector, its rows share the last steps of their sums.
SIMD_INLINE void store_scores(float *to, tile_sums sums, int rows, float factor) {
  const bool fills_vector = rows == 4 && rows * COLUMNS == VF32_LANES;
  vf32 scores[4] = {0};
#pragma GCC unroll 4
  for (int i = 0; i < rows; i++) {
    scores[i] = fills_vector ? vf32_quad_sums(sums[i]) : vf32_four_sums(sums[i]) * factor;
  }
  if (fills_vector) scores[0] = vf32_quad_sums(scores) * factor;
#pragma GCC unroll 4
  for (int64_t i = 0; i < rows; i++) {
    memcpy(to + i * FH_KEY_TILE, (float *)scores + i * (fills_vector ? COLUMNS : VF32_LANES),
           COLUMNS * sizeof(float));
  }
}

// Past the last key, it is repeated, so that edges need no other code.
SIMD_INLINE void score_rows_by(const decoding *job, int64_t row, int rows, fh_dtype dtype,
                               multiply_add *product) {
  const fh_float_rows queries = {fh_float_row(job->own, row), job->own.stride};
  const int64_t count = job->tile->keys, size = job->list->size;
  const int64_t line = CACHE_LINE / element_bytes(dtype);
  const char *const *rows_now = job->list->rows, *const *rows_ahead = job->ahead->rows;
  float *const scores = job->tile->scores + row * FH_KEY_TILE;
  const float factor = job->factor;
  for (int64_t first = 0; first < count; first += COLUMNS) {
    const char *keys[COLUMNS], *ahead[COLUMNS];
#pragma GCC unroll 4
    for (int j = 0; j < COLUMNS; j++) {
      keys[j] = rows_now[fh_min(first + j, count - 1)];
      ahead[j] = rows_ahead[fh_min(first + j, count - 1)];
    }
    tile_sums sums = {0};
    int64_t at = 0;
    for (; at + line <= size; at += line) {
#pragma GCC unroll 4
      for (int j = 0; j < COLUMNS; j++) prefetch_l2(ahead[j] + at * element_bytes(dtype));
#pragma GCC unroll 2
      for (int64_t k = 0; k < line; k += VF32_LANES) {
        add_products(sums, queries, keys, at + k, VF32_LANES, rows, dtype, product);
      }
    }
    for (; at < size; at += VF32_LANES) {
      add_products(sums, queries, keys, at, fh_min(size - at, VF32_LANES), rows, dtype, product);
    }
    store_scores(scores + first, sums, rows, factor);
  }
}

typedef void row_kernel(const decoding *job, int64_t row, int rows, fh_dtype dtype);

SIMD_INLINE void cover_rows(const decoding *job, row_kernel *kernel, fh_dtype dtype) {
  for (int64_t row = 0; row < job->tile->queries; row += MAX_ROWS) {
    const int64_t left = job->tile->queries - row;
    if (left >= MAX_ROWS) {
      kernel(job, row, MAX_ROWS, dtype);
    } else if (MAX_ROWS == 2 || left == 1) {
      kernel(job, row, 1, dtype);
    } else if (left == 2) {
      kernel(job, row, MAX_ROWS / 2, dtype);
    } else {
      kernel(job, row, MAX_ROWS - 1, dtype);
    }
  }
}
