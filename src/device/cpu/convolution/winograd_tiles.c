#include "device/cpu/convolution/winograd_tiles.h"

#include "base/arith.h"
#include "device/cpu/isa.h"

FH_KERNEL_TABLES(fh_gemm_engine, fh_gemm_fp32_engine);

enum {
  BATCH = FH_CONVOLUTION_BATCH,
  CHANNEL = FH_CONVOLUTION_CHANNEL,
  DEPTH = FH_CONVOLUTION_SPACE,
  HEIGHT,
  WIDTH,
  // Below these, the transforms cost more than they save.
  MIN_CHANNELS = 24,
  MIN_TILES = 8,
};

static const int64_t SIZE = sizeof(float);

static bool has_readable_filters(const fh_view *weight) {
  const int64_t *stride = weight->stride;
  return weight->shape[DEPTH] == 1 && weight->shape[HEIGHT] == 3 && weight->shape[WIDTH] == 3 &&
         (stride[CHANNEL] == 1 ||
          (stride[CHANNEL] == 9 && stride[HEIGHT] == 3 && stride[WIDTH] == 1));
}

bool fh_winograd_suits(const fh_step *step) {
  const fh_convolution_params *params = step->params;
  if (!params->may_round) return false;
  for (int i = 0; i < FH_CONVOLUTION_OPERANDS; i++) {
    if (step->operands[i].access && fh_view_of(step, i)->dtype != ACL_FLOAT) return false;
  }
  const fh_view *image = fh_view_of(step, FH_CONVOLUTION_IMAGE);
  const fh_view *out = fh_view_of(step, FH_CONVOLUTION_OUT);
  for (int axis = HEIGHT; axis <= WIDTH; axis++) {
    const fh_sliding sliding = params->axes[axis - DEPTH];
    if (sliding.stride != 1 || sliding.dilation != 1 || image->shape[axis] == 1) return false;
  }
  return has_readable_filters(fh_view_of(step, FH_CONVOLUTION_WEIGHT)) && out->shape[DEPTH] == 1 &&
         params->axes[0].before == 0 && out->stride[WIDTH] == 1 &&
         fh_winograd_tiles(out) >= MIN_TILES &&
         fh_min(image->shape[CHANNEL], out->shape[CHANNEL]) >= MIN_CHANNELS;
}

int64_t fh_winograd_tiles(const fh_view *out) {
  return out->shape[BATCH] * fh_ceil_div(out->shape[HEIGHT], 2) * fh_ceil_div(out->shape[WIDTH], 2);
}

fh_unfolding fh_winograd_windows(const fh_view *planes, const fh_view *out, int64_t side,
                                 int64_t top, int64_t left) {
  fh_unfolding windows = {SIZE,
                          0,
                          planes->stride[CHANNEL] * SIZE,
                          planes->stride[BATCH] * SIZE,
                          .taps_are_outer = true,
                          {{1, SIZE, 1, 1, {1, 1, 0}}}};
  for (int axis = HEIGHT; axis <= WIDTH; axis++) {
    windows.axes[axis - DEPTH] = (fh_unfolded_axis){planes->shape[axis],
                                                    planes->stride[axis] * SIZE,
                                                    side,
                                                    fh_ceil_div(out->shape[axis], 2),
                                                    {2, 1, axis == HEIGHT ? top : left}};
  }
  return windows;
}

fh_winograd_filters fh_winograd_filters_at(const fh_view *weight, char *const *bases, int64_t group,
                                           int64_t filter, int64_t filters, int64_t channel,
                                           int64_t channels) {
  const int64_t *stride = weight->stride;
  const int64_t offset = group * stride[0] + filter * stride[1] + channel * stride[CHANNEL];
  return (fh_winograd_filters){(float *)fh_view_data(weight, bases) + offset,
                               filters,
                               channels,
                               stride[1],
                               stride[CHANNEL],
                               stride[HEIGHT],
                               stride[WIDTH]};
}

void fh_winograd_multiply(fh_gemm_strip *strip, fh_winograd_rows a, fh_winograd_rows b,
                          fh_winograd_rows sums) {
  const fh_gemm_engine *engine = fh_gemm_fp32_engine[fh_cpu_isa()];
  strip->segments = 1;
  strip->a_row = a.row * SIZE;
  strip->b_panel = engine->panel_columns * SIZE;
  strip->b_step = b.row * SIZE;
  strip->sums_row = sums.row;
  for (int term = 0; term < FH_WINOGRAD_TERMS; term++) {
    strip->a = (char *)(a.data + term * a.term);
    strip->b = (char *)(b.data + term * b.term);
    strip->sums = sums.data + term * sums.term;
    engine->multiply(strip);
  }
}
