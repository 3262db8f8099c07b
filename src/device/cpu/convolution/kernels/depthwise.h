// The kernels of a convolution with one channel in each group. They work on a staged copy of a tile
// of the image: FP32, padded with zeros, and split into the phases of the stride along the width,
// so that neighbouring outputs have neighbouring taps.
#pragma once

#include <stdint.h>

#include "base/dtype.h"

enum { FH_DEPTHWISE_LANES = 16, FH_DEPTHWISE_MAX_RUN = 4, FH_DEPTHWISE_MAX_WIDTH = 2048 };

// Rows of a tensor. `row` counts bytes, and `step` elements.
typedef struct {
  char *data;
  fh_dtype dtype;
  int64_t row, step;
} fh_depthwise_rows;

// Fills `rows` rows of `width`, a multiple of FH_DEPTHWISE_LANES. Those outside [top, bottom) and
// [left, right) are zeros, and `from` is where the first would be.
typedef struct {
  fh_depthwise_rows from;
  float *to;
  int64_t rows, width, top, bottom, left, right;
} fh_depthwise_staging;

// Taps that are as far apart as the rows of outputs, and so share most of their loads.
typedef struct {
  int32_t offset, taps;
} fh_tap_run;

// Tap i of a run, for the output at [y, x], is staged[offset + (y + i) * pitch + x].
// A tile of one row may have a pitch of 0, if its runs are single taps.
typedef struct {
  const float *staged;
  int64_t rows, columns, pitch;
  const fh_tap_run *runs, *runs_end;
  fh_depthwise_rows out;
} fh_depthwise_tile;

// Weights and sums are in the order of the runs.
typedef struct {
  void (*stage)(const fh_depthwise_staging *staging);
  void (*convolve)(const fh_depthwise_tile *tile, const float *weights, float bias);
  // Adds each tap's products with `out` to its FH_DEPTHWISE_LANES sums, in any distribution.
  void (*correlate)(const fh_depthwise_tile *tile, float *sums);
} fh_depthwise_kernel_table;
