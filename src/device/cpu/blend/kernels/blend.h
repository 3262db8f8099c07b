#pragma once

#include "prim/blend.h"

// Part of one item of a batch, in FP32: `count` points, and `width` of their channels.
typedef struct {
  float *points, *rows, *weights;
  const int32_t *places;
  int64_t count, width;
  int64_t channels;  // from a point, or a row, to the next
  int64_t taps, tap_pitch;
} fh_blend_block;

// By the operand that they write. That for the rows adds to them.
typedef struct {
  void (*making[FH_BLEND_PLACES])(const fh_blend_block *block);
} fh_blend_kernels;
