// Depthwise kernels for some adjacent channels of a row of outputs. Taps beyond the image are
// skipped.
#pragma once

#include "prim/convolution.h"

enum { FH_CHANNEL_BLOCK = 64 };

// Steps count bytes. `image` is the first pixel of the first row that a tap falls on.
typedef struct {
  fh_dtype dtype;
  int64_t channels;  // at most FH_CHANNEL_BLOCK
  const char *image;
  int64_t width, image_step, tap_row_step;
  int64_t tap_rows, tap_columns;
  fh_sliding sliding;
  char *out;  // the row's first output
  int64_t begin, end, out_step;
} fh_channel_row;

// `weights` and `sums` start at that row of taps, and have FH_CHANNEL_BLOCK values for each.
typedef struct {
  void (*convolve)(const fh_channel_row *row, const float *weights, const float *bias);
  void (*correlate)(const fh_channel_row *row, float *sums);
} fh_by_channel_kernel_table;
