// Convolution in three dimensions, or its gradient for the weight. Along each axis, tap t of output
// p lies at place(p, t) = p * stride + t * dilation - before, and the image is zero beyond its
// ends.
//
// A step that writes `out`:
//   out[n,g,o,p]    = bias[g,o] + the sum over c and t of weight[g,o,c,t] * image[n,g,c,place(p,t)]
// A step that writes `weight`, which has no bias:
//   weight[g,o,c,t] = the sum over n and p of out[n,g,o,p] * image[n,g,c,place(p,t)]
//
// Operands have any strides, and none is empty. They are FLOAT, FLOAT16 or BF16, and sums are
// FP32 or better, rounded once; or one is DOUBLE, and so are the sums. A step that writes `out`
// may instead have integers of one dtype, whose sums wrap.
#pragma once

#include "prim/step.h"

enum {
  FH_CONVOLUTION_IMAGE,   // [N, G, C, depth, height, width]
  FH_CONVOLUTION_WEIGHT,  // [G, O, C, the taps along each axis]
  FH_CONVOLUTION_OUT,     // [N, G, O, the outputs along each axis]
  FH_CONVOLUTION_BIAS,    // [G, O], optional
  FH_CONVOLUTION_OPERANDS,
};

// The axes of `image` and `out`. The weight shares the last four.
enum {
  FH_CONVOLUTION_BATCH,
  FH_CONVOLUTION_GROUP,
  FH_CONVOLUTION_CHANNEL,
  FH_CONVOLUTION_SPACE,
  FH_CONVOLUTION_AXES = 3,
  FH_CONVOLUTION_RANK = FH_CONVOLUTION_SPACE + FH_CONVOLUTION_AXES,
  FH_CONVOLUTION_WIDTH = FH_CONVOLUTION_RANK - 1,
};

typedef struct {
  int64_t stride, dilation;  // positive
  int64_t before;            // of either sign
} fh_sliding;

typedef struct {
  fh_sliding axes[FH_CONVOLUTION_AXES];
  bool may_round;  // as in fh_gemm_params
} fh_convolution_params;

static inline bool fh_convolution_finds_weight(const fh_step *step) {
  return step->operands[FH_CONVOLUTION_WEIGHT].access & FH_WRITE;
}

// The elements of one channel: pixels, or taps.
static inline int64_t fh_convolution_area(const fh_view *view) {
  const int64_t *space = view->shape + FH_CONVOLUTION_SPACE;
  return space[0] * space[1] * space[2];
}

// The view with its spatial axes as one, if strides can express that.
static inline bool fh_convolution_planes(const fh_view *view, fh_view *planes) {
  const int64_t *shape = view->shape;
  const int64_t flat[] = {shape[0], shape[1], shape[2], fh_convolution_area(view)};
  return fh_view_reshape(view, 4, flat, planes);
}

// The weight as [G, O, channels and taps], in whichever order strides can express.
typedef struct {
  fh_view view;
  bool taps_are_outer, taps_are_reversed;
} fh_filters;

bool fh_convolution_filters(const fh_view *weight, fh_filters *filters);

// Whether each of many groups has one channel and one filter, in two dimensions at most. Vectors
// can then go across the groups.
bool fh_convolution_is_by_channel(const fh_view *image, const fh_view *weight, const fh_view *out,
                                  const fh_convolution_params *params);
