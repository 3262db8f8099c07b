// The register tile of the dot-product kernels: a few rows of x by COLUMNS rows of w.
//
// Tile t takes row t of each quarter of w. Memory then sees four long streams, which it serves
// faster than one, and about twice as fast as the short ones that neighbouring rows would make.
#pragma once

#include "base/arith.h"
#include "device/cpu/gemm/kernels/dot.h"
#include "device/cpu/simd/pairs.h"

enum { COLUMNS = 4, CACHE_LINE = 64, PREFETCH_BYTES = 1024 };

SIMD_INLINE int64_t count_tiles(int64_t n) { return (n + COLUMNS - 1) / COLUMNS; }

// Past the last row, it is repeated, so that edges need no other code.
SIMD_INLINE int64_t column_of(int64_t tile, int j, int64_t n) {
  return fh_min(tile + j * count_tiles(n), n - 1);
}

SIMD_INLINE void find_columns(fh_stored_rows rows, int64_t tile, int64_t n,
                              const char *found[COLUMNS]) {
#pragma GCC unroll 4
  for (int j = 0; j < COLUMNS; j++) found[j] = rows.data + column_of(tile, j, n) * rows.stride;
}

// The distance to what a stream reads about PREFETCH_BYTES later.
SIMD_INLINE int64_t prefetch_distance(int64_t row_bytes, int64_t stride) {
  return row_bytes >= PREFETCH_BYTES ? PREFETCH_BYTES
                                     : (PREFETCH_BYTES / (row_bytes + 1) + 1) * stride;
}

SIMD_INLINE void store_sums(const fh_dots *dots, int64_t row, int64_t tile,
                            const vf32 sums[COLUMNS]) {
  float *out = fh_float_row(dots->out, row);
  const vf32 totals = vf32_four_sums(sums);
#pragma GCC unroll 4
  for (int j = 0; j < COLUMNS; j++) out[column_of(tile, j, dots->n)] = totals[j];
}
