// The windows of a pool, over the last two or three axes of an image.
#pragma once

#include "plan/expect.h"
#include "plan/resample.h"

// Along one axis, tap t of window w lies at w * stride + t * dilation - before. With no `taps`, the
// windows are adaptive: they share the axis as evenly as they can.
typedef struct {
  int64_t taps, stride, dilation;
  int64_t before, after;  // padding
} fh_pool_axis;

typedef struct {
  int axes;
  const fh_view *image;
  fh_pool_axis along[FH_RESAMPLE_AXES];
  int64_t shape[FH_MAX_RANK];  // of the result, which has the image's rank
} fh_pool;

// Each has one value for each axis, or one for them all. An empty stride is the kernel's size, an
// empty padding 0, and an empty dilation 1.
typedef struct {
  fh_ints kernel, stride, padding, dilation;
  bool ceil_mode;
  bool pads_each_side;  // the padding is a (before, after) pair for each axis
} fh_pool_options;

bool fh_expect_sliding_pool(fh_call *call, fh_pool *pool, const fh_view *image, int axes,
                            fh_pool_options options);
bool fh_expect_adaptive_pool(fh_call *call, fh_pool *pool, const fh_view *image, int axes,
                             fh_ints output_size);

// The adaptive pool that gives `result` from `image`.
bool fh_expect_pool_between(fh_call *call, fh_pool *pool, const fh_view *image, int axes,
                            const fh_view *result);

// `view` has the shape of the pool's result, size-1 axes apart; under which it becomes `shaped`.
bool fh_expect_pooled(fh_call *call, const fh_pool *pool, const fh_view *view, fh_view *shaped);

// The taps of an axis that lie inside the image, with a weight for each window if `is_weighted`.
fh_taps fh_pool_taps(fh_call *call, const fh_pool *pool, int axis, bool is_weighted);
