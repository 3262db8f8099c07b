// The pieces of one tile of attention. Every FP32 row has room to be read and written up to the
// next multiple of FH_ATTENTION_PADDING.
#pragma once

#include "device/cpu/gemm/kernels/dot.h"

enum { FH_ATTENTION_PADDING = 16 };

// out[i][j] = the sum over k < depth of x[i][k] * w[k][j], for i < m and j < n.
typedef struct {
  int64_t m, n, depth;
  fh_float_rows x, out;
  fh_stored_rows w;
  bool adds;  // to what `out` holds
} fh_weighted_rows;

// A softmax over the keys so far: their largest score, and the sum of exp(score - peak).
typedef struct {
  float peak, total;
} fh_running_softmax;

// Turns one tile of dot products into weights, and rescales the earlier sums to match them.
typedef struct {
  int64_t rows, keys, value_size;
  float scale;
  fh_float_rows scores, sums;
  fh_float_rows bias;     // null data for none
  int64_t rows_per_bias;  // how many neighbouring rows share a row of bias
  fh_running_softmax *softmax;
} fh_softmax_tile;

typedef struct {
  int64_t begin, end;
} fh_key_range;

typedef struct {
  // to[k][j] = from[j][k], for j < n and k < depth.
  void (*transpose)(fh_float_rows to, fh_stored_rows from, int64_t n, int64_t depth);
  void (*weighted_rows)(const fh_weighted_rows *job);
  void (*softmax)(const fh_softmax_tile *tile);
  // Sets the bias to -infinity where the mask is not zero.
  void (*hide)(float *bias, const uint8_t *mask, int64_t keys);
  // A range, with a padded beginning, outside which every row of bias is -infinity.
  fh_key_range (*visible_keys)(fh_float_rows bias, int64_t rows, int64_t keys);
  // to = to * to_factor + from * from_factor.
  void (*blend)(float *to, float to_factor, const float *from, float from_factor, int64_t n);
  void (*divide)(float *row, float divisor, int64_t n);
} fh_attention_kernel_table;
