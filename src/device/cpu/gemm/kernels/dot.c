#include "device/cpu/gemm/kernels/dot_tile.h"
#include "device/cpu/gemm/kernels/load.h"
#include "device/cpu/isa.h"

enum { MAX_ROWS = VECTOR_REGISTERS >= 32 ? 4 : 2 };

typedef struct {
  const float *x[MAX_ROWS];
  const char *w[COLUMNS];
  vf32 sums[MAX_ROWS][COLUMNS];
} tile;

SIMD_INLINE void add_products(tile *t, int64_t k, int64_t lanes, int rows, fh_dtype dtype) {
  vf32 x[MAX_ROWS];
#pragma GCC unroll 4
  for (int i = 0; i < rows; i++) {
    x[i] = load_widened(ACL_FLOAT, (const char *)(t->x[i] + k), lanes);
  }
#pragma GCC unroll 4
  for (int j = 0; j < COLUMNS; j++) {
    const vf32 w = load_widened(dtype, t->w[j] + k * element_bytes(dtype), lanes);
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) t->sums[i][j] = vf32_fma(x[i], w, t->sums[i][j]);
  }
}

SIMD_INLINE void dot_tile(const fh_dots *dots, int64_t row, int64_t index, int64_t ahead, int rows,
                          fh_dtype dtype) {
  tile t;
  find_columns(dots->w, index, dots->n, t.w);
#pragma GCC unroll 4
  for (int i = 0; i < rows; i++) {
    t.x[i] = fh_float_row(dots->x, row + i);
#pragma GCC unroll 4
    for (int j = 0; j < COLUMNS; j++) t.sums[i][j] = vf32_zero();
  }
  const int64_t depth = dots->depth, line = CACHE_LINE / element_bytes(dtype);
  int64_t k = 0;
  for (; k + line <= depth; k += line) {
#pragma GCC unroll 4
    for (int j = 0; j < COLUMNS; j++) prefetch_l2(t.w[j] + k * element_bytes(dtype) + ahead);
#pragma GCC unroll 2
    for (int64_t at = 0; at < line; at += VF32_LANES) {
      add_products(&t, k + at, VF32_LANES, rows, dtype);
    }
  }
  for (; k < depth; k += VF32_LANES) {
    add_products(&t, k, fh_min(depth - k, VF32_LANES), rows, dtype);
  }
#pragma GCC unroll 4
  for (int i = 0; i < rows; i++) store_sums(dots, row + i, index, t.sums[i]);
}

SIMD_INLINE void dots_of(fh_dots dots, fh_dtype dtype) {
  const int64_t ahead = prefetch_distance(dots.depth * element_bytes(dtype), dots.w.stride);
  for (int64_t index = 0; index < count_tiles(dots.n); index++) {
    for (int64_t row = 0; row < dots.m; row += MAX_ROWS) {
      const int64_t left = dots.m - row;
      if (left >= MAX_ROWS) {
        dot_tile(&dots, row, index, ahead, MAX_ROWS, dtype);
      } else if (left == 1) {
        dot_tile(&dots, row, index, ahead, 1, dtype);
      } else if (MAX_ROWS > 2 && left == 2) {
        dot_tile(&dots, row, index, ahead, 2, dtype);
      } else if (MAX_ROWS > 3) {
        dot_tile(&dots, row, index, ahead, 3, dtype);
      }
    }
  }
}

static void dots(const fh_dots *job) {
  if (job->w.dtype == ACL_FLOAT16) {
    dots_of(*job, ACL_FLOAT16);
  } else if (job->w.dtype == ACL_BF16) {
    dots_of(*job, ACL_BF16);
  } else {
    dots_of(*job, ACL_FLOAT);
  }
}

const fh_dot_kernel_table FH_TARGETED(fh_dot_kernels) = {dots};
