// fh_tile_product, as a template over the multiply-add.
#pragma once

#include "device/cpu/attention/kernels/attention.h"
#include "device/cpu/simd/simd.h"

// Three quarters of the registers hold sums.
enum { TILE_ROWS = 6, TILE_VECTORS = VECTOR_REGISTERS / 8, NARROW_TILE_ROWS = 8 };

typedef vf32 multiply_add(vf32 a, vf32 b, vf32 sum);

SIMD_INLINE void multiply_tile(const fh_tile_product *job, int64_t row, int64_t column, int rows,
                               int vectors, multiply_add *product) {
  const int64_t x_row = job->x_row, x_step = job->x_step, w_step = job->w.stride;
  const float *x = job->x + row * x_row, *w = job->w.data + column;
  vf32 sums[NARROW_TILE_ROWS][TILE_VECTORS] = {0};
#pragma GCC unroll 2
  for (int64_t k = job->depth; k > 0; k--, x += x_step, w += w_step) {
    vf32 step[TILE_VECTORS];
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) step[v] = vf32_load(w + v * VF32_LANES);
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++) {
      int32_t word;
      memcpy(&word, x + i * x_row, sizeof word);
      const vf32 repeated = (vf32)vi32_splat(word);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; v++) sums[i][v] = product(repeated, step[v], sums[i][v]);
    }
  }
  const fh_float_rows out = {fh_float_row(job->out, row) + column, job->out.stride};
  const bool adds = job->adds;
  const float *decay = job->decay, factor = adds ? 1.0f : job->factor;
#pragma GCC unroll 4
  for (int64_t v = 0; v < vectors; v++) {
    const vf32 by = decay ? vf32_load(decay + column + v * VF32_LANES) : vf32_splat(factor);
#pragma GCC unroll 8
    for (int i = 0; i < rows; i++) {
      float *to = fh_float_row(out, i) + v * VF32_LANES;
      vf32_store(to, adds ? vf32_fma(vf32_load(to), by, sums[i][v]) : sums[i][v] * by);
    }
  }
}

SIMD_INLINE void multiply_columns(const fh_tile_product *job, int64_t column, int vectors,
                                  multiply_add *product) {
  const int rows = 2 * vectors <= TILE_VECTORS ? NARROW_TILE_ROWS : TILE_ROWS;
  int64_t row = 0;
  for (; row + rows <= job->m; row += rows) multiply_tile(job, row, column, rows, vectors, product);
  if (row + 4 <= job->m) {
    multiply_tile(job, row, column, 4, vectors, product);
    row += 4;
  }
  if (row + 2 <= job->m) {
    multiply_tile(job, row, column, 2, vectors, product);
    row += 2;
  }
  if (row < job->m) multiply_tile(job, row, column, 1, vectors, product);
}

SIMD_INLINE void multiply_tiles(const fh_tile_product *job, multiply_add *product) {
  for (int64_t column = 0; column < job->n; column += (int64_t)TILE_VECTORS * VF32_LANES) {
    const int64_t vectors = (job->n - column + VF32_LANES - 1) / VF32_LANES;
    if (vectors >= TILE_VECTORS) {
      multiply_columns(job, column, TILE_VECTORS, product);
    } else if (TILE_VECTORS == 2 || vectors == 1) {
      multiply_columns(job, column, 1, product);
    } else if (vectors == 2) {
      multiply_columns(job, column, TILE_VECTORS / 2, product);
    } else {
      multiply_columns(job, column, TILE_VECTORS - 1, product);
    }
  }
}
