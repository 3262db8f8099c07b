// Reads parts of the matrix of an image's windows, which is never laid out whole. It has a row for
// each channel and tap, and a column for each image and output.
#pragma once

#include "device/cpu/gemm/source.h"
#include "prim/convolution.h"

// Every place that a window reaches is less than this far from the image's start, along each axis.
enum { FH_UNFOLD_MAX_PLACE = 1 << 26 };

typedef struct {
  int64_t size, step;  // of the image; steps count bytes
  int64_t taps, outputs;
  fh_sliding sliding;  // whose dilation may be negative
} fh_unfolded_axis;

typedef struct {
  int64_t element_bytes;  // 2 or 4
  int64_t channels, channel_step, image_step;
  bool taps_are_outer;  // among the rows
  fh_unfolded_axis axes[FH_CONVOLUTION_AXES];
} fh_unfolding;

typedef struct {
  fh_gemm_reader *unfold;  // its context is an fh_unfolding, and its runs are rows
} fh_unfold_kernel_table;
