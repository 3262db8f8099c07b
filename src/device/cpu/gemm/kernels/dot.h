// Products of a few FP32 rows with many stored rows, which are read once, where they lie.
#pragma once

#include <stdint.h>

#include "base/dtype.h"

// Rows of contiguous elements.
typedef struct {
  const char *data;
  int64_t stride;  // in bytes
  fh_dtype dtype;
} fh_stored_rows;

typedef struct {
  float *data;
  int64_t stride;  // in elements
} fh_float_rows;

static inline float *fh_float_row(fh_float_rows rows, int64_t i) {
  return rows.data + i * rows.stride;
}

// out[i][j] = the sum over k < depth of x[i][k] * w[j][k], for i < m and j < n. No result depends
// on n, or on its place among the n.
typedef struct {
  int64_t m, n, depth;
  fh_float_rows x, out;
  fh_stored_rows w;
} fh_dots;

typedef struct {
  void (*dots)(const fh_dots *dots);  // w is FLOAT, FLOAT16 or BF16
} fh_dot_kernel_table;
