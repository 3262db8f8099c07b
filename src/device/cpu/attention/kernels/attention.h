// The pieces of one tile of attention: a panel of queries by a tile of keys.
//
// Many queries lie across the lanes of vectors, so that keys and values are used as they are stored
// and a softmax needs no sum across lanes. Then tiles are [key][query], with rows of FH_PANEL. A
// few queries, as in decoding, would waste lanes: their tiles are [query][key], with rows of
// FH_KEY_TILE.
//
// Every row of FP32 in a buffer has room up to the next multiple of FH_ROW_PADDING.
#pragma once

#include <stdbool.h>

#include "device/cpu/gemm/kernels/dot.h"

enum { FH_PANEL = 64, FH_KEY_TILE = 64, FH_ROW_PADDING = 16, FH_FEW_QUERIES = 8 };

// Rows of contiguous FLOAT, FLOAT16 or BF16 elements, wherever they lie.
typedef struct {
  int64_t count, size;
  fh_dtype dtype;
  const char *rows[FH_PANEL];
} fh_row_list;
_Static_assert(FH_KEY_TILE <= FH_PANEL, "a list must hold a tile of keys");

// A bit for each key and query: that of key j and query i is bit j % 32 of words[j / 32][i].
typedef struct {
  uint32_t words[FH_KEY_TILE / 32][FH_PANEL];
} fh_tile_bits;

// sum[i][j] = the sum over k < depth of x[i * x_row + k * x_step] * w[k][j], for i < m and j < n.
typedef struct {
  int64_t m, n, depth;
  const float *x;
  int64_t x_row, x_step;
  fh_float_rows w, out;
  bool adds;           // out = out * decay[j] + sum, and otherwise out = sum * factor
  const float *decay;  // null for ones
  float factor;
} fh_tile_product;

typedef void fh_tile_multiplier(const fh_tile_product *product);

// Scaled dot products, and what is still to be done to make them scores and weights.
typedef struct {
  int64_t queries, keys;
  float *scores;
  const float *bias;                 // laid out like the scores, or null
  const fh_tile_bits *shown, *kept;  // null for all
  float bias_scale, keep_scale;
} fh_score_tile;

// For each query, over the keys so far: their largest score, and the sum of exp(score - peak).
typedef struct {
  float *peak, *total;
} fh_running_softmax;

typedef struct {
  const float *peak, *share, *delta;  // for each query; its share is 1 / total
  float *grads;                       // of the weights, and then of the dot products
  float *bias_grads;                  // or null
  float scale;
} fh_score_grads;

typedef struct {
  fh_tile_multiplier *multiply;
  // Turns scores into weights, and gives the factor by which each query's earlier sums decay.
  void (*weigh)(const fh_score_tile *tile, fh_running_softmax softmax, float *decay);
  // Turns scores into their final weights, and carries the gradients back through the softmax.
  void (*differentiate)(const fh_score_tile *tile, const fh_score_grads *grads);
} fh_panel_kernels;

// scores[i][j] = factor * (the sum over d of queries[i][d] * keys[j][d]). For each key, it fetches
// a row of `ahead`, which may be any address.
typedef void fh_few_scorer(const fh_score_tile *tile, fh_float_rows queries,
                           const fh_row_list *keys, float factor, const fh_row_list *ahead);

typedef struct {
  fh_few_scorer *score;
  void (*weigh)(const fh_score_tile *tile, fh_running_softmax softmax, float *decay);
  // sums[i][d] = sums[i][d] * decay[i] + the sum over j of scores[i][j] * values[j][d].
  void (*add_values)(const fh_score_tile *tile, fh_float_rows sums, const float *decay,
                     const fh_row_list *values, const fh_row_list *ahead);
} fh_decode_kernels;

typedef struct {
  void (*widen)(fh_float_rows to, const fh_row_list *from);
  // to[k][j] = from[j][k]. It writes whole squares of vectors.
  void (*transpose)(fh_float_rows to, const fh_row_list *from);
  bool (*is_minus_infinity)(const fh_row_list *rows);  // of FLOAT, throughout
  // row = (row + offset) * scale, with or without an offset.
  void (*dequantise)(float *row, const float *scale, const float *offset, int64_t n);
  // These two touch exactly n elements of `to`.
  void (*store)(void *to, fh_dtype dtype, const float *from, float factor, int64_t n);
  // to = to * to_factor + from * from_factor, in FP32.
  void (*blend)(void *to, float to_factor, const float *from, float from_factor, int64_t n);
} fh_attention_row_kernels;
