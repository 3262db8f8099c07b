// resample: each element of an image [N, C, D, H, W] is made from a box of another's. The box is
// the product of a span on each spatial axis, and a table for each axis lists its spans.
//
//   sum       out = the sum over the box of input * depth weight * height weight * width weight,
//             in FP32 or better. An empty box gives 0
//   maximum   out = the last NaN in row-major order or, failing that, the first largest element,
//             and places = where that lies in its flattened [D, H, W]. An empty box gives the
//             dtype's lowest value, and any place
//
// That is pooling, interpolation, and the adjoints of averaging and interpolation.
#pragma once

#include "prim/step.h"

enum { FH_RESAMPLE_AXES = 3, FH_RESAMPLE_RANK = 5, FH_RESAMPLE_MOST_CHANNELS = 8192 };

// The images are not empty. In all of them either the last axis has stride 1 or, with
// `channels_last`, the axes [W, C] are dense and C is at most FH_RESAMPLE_MOST_CHANNELS.
enum {
  FH_RESAMPLE_INPUT,   // floats; for a maximum, integers too
  FH_RESAMPLE_OUT,     // of the same dtype
  FH_RESAMPLE_PLACES,  // optional, for a maximum: INT32 or INT64, with the shape of `out`
  // For each axis, dense INT64 [size in out, 3]: an fh_resample_span a row. They are in bounds.
  FH_RESAMPLE_SPANS,
  // For each axis of a sum, a dense list: DOUBLE if the images are, and otherwise FLOAT.
  FH_RESAMPLE_WEIGHTS = FH_RESAMPLE_SPANS + FH_RESAMPLE_AXES,
  FH_RESAMPLE_OPERANDS = FH_RESAMPLE_WEIGHTS + FH_RESAMPLE_AXES,
};

// Tap t, below `count`, lies at first + t * dilation and weighs weights[weight + t * weight_step].
typedef struct {
  int64_t first, count, weight;
} fh_resample_span;

typedef struct {
  int64_t dilation, weight_step;
  int64_t most_taps;  // of any span
} fh_resample_axis;

typedef enum { FH_RESAMPLE_SUM, FH_RESAMPLE_MAXIMUM } fh_resample_fold;

typedef struct {
  fh_resample_axis axes[FH_RESAMPLE_AXES];
  fh_resample_fold fold;
  int32_t first_axis;  // those before it have one element, and their tables just copy it
  bool channels_last;
} fh_resample_params;
