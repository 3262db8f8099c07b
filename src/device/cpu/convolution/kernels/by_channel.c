#include "device/cpu/convolution/kernels/by_channel.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

enum { VECTORS = 4, WIDE = VECTORS * VF32_LANES, BLOCK = FH_CHANNEL_BLOCK };

// The channels from `first`: so many vectors of so many lanes.
typedef struct {
  fh_dtype dtype;
  int64_t first;
  int vectors;
  int64_t lanes;
} channels;

SIMD_INLINE vf32 load(channels c, const char *pixel, int64_t v) {
  return (vf32)lanes_load(c.dtype, pixel, c.first + v * VF32_LANES, c.lanes);
}

// A block's pixels are too far apart for the hardware to follow.
SIMD_INLINE void fetch(channels c, const char *pixel, int64_t step) {
  enum { PIXELS_AHEAD = 8, CACHE_LINE = 64 };
  const int64_t size = stored_size(c.dtype);
  const uintptr_t ahead = (uintptr_t)pixel + PIXELS_AHEAD * step + c.first * size;
#pragma GCC unroll 4
  for (int64_t at = 0; at < size * c.vectors * VF32_LANES; at += CACHE_LINE) {
    prefetch_l1((const void *)(ahead + at));
  }
}

SIMD_INLINE void convolve_channels(const fh_channel_row *r, const float *weights, const float *bias,
                                   channels c) {
  const int64_t dilation = r->sliding.dilation;
  for (int64_t x = r->begin; x < r->end; x++) {
    const int64_t place = x * r->sliding.stride - r->sliding.before;
    int64_t begin = 0, end = r->tap_columns;
    while (begin < end && place + begin * dilation < 0) begin++;
    while (begin < end && place + (end - 1) * dilation >= r->width) end--;
    const char *newest = r->image + (r->tap_rows - 1) * r->tap_row_step + place * r->image_step;
    fetch(c, newest, r->sliding.stride * r->image_step);
    fetch(c, r->out + x * r->out_step, r->out_step);
    vf32 sums[VECTORS];
#pragma GCC unroll 4
    for (int64_t v = 0; v < c.vectors; v++) sums[v] = vf32_load(bias + c.first + v * VF32_LANES);
    for (int64_t row = 0; row < r->tap_rows; row++) {
      const char *pixel =
          r->image + row * r->tap_row_step + (place + begin * dilation) * r->image_step;
      const float *factors = weights + (row * r->tap_columns + begin) * BLOCK + c.first;
      for (int64_t tap = begin; tap < end;
           tap++, pixel += dilation * r->image_step, factors += BLOCK) {
#pragma GCC unroll 4
        for (int64_t v = 0; v < c.vectors; v++) {
          sums[v] = vf32_fma(load(c, pixel, v), vf32_load(factors + v * VF32_LANES), sums[v]);
        }
      }
    }
#pragma GCC unroll 4
    for (int64_t v = 0; v < c.vectors; v++) {
      lanes_store(c.dtype, r->out + x * r->out_step, c.first + v * VF32_LANES, c.lanes,
                  (lanes)sums[v]);
    }
  }
}

SIMD_INLINE void correlate_channels(const fh_channel_row *r, float *totals, channels c) {
  const int64_t stride = r->sliding.stride;
  for (int64_t tap = 0; tap < r->tap_columns; tap++) {
    const int64_t shift = tap * r->sliding.dilation - r->sliding.before;
    int64_t begin = r->begin, end = r->end;
    while (begin < end && begin * stride + shift < 0) begin++;
    while (begin < end && (end - 1) * stride + shift >= r->width) end--;
    for (int64_t row = 0; row < r->tap_rows; row++) {
      const char *pixel =
          r->image + row * r->tap_row_step + (begin * stride + shift) * r->image_step;
      vf32 sums[VECTORS] = {0};
      for (int64_t x = begin; x < end; x++, pixel += stride * r->image_step) {
#pragma GCC unroll 4
        for (int64_t v = 0; v < c.vectors; v++) {
          sums[v] = vf32_fma(load(c, pixel, v), load(c, r->out + x * r->out_step, v), sums[v]);
        }
      }
      float *total = totals + (row * r->tap_columns + tap) * BLOCK + c.first;
#pragma GCC unroll 4
      for (int64_t v = 0; v < c.vectors; v++, total += VF32_LANES) {
        vf32_store(total, vf32_load(total) + sums[v]);
      }
    }
  }
}

// A correlation has `sums`, and a convolution the others.
typedef struct {
  bool correlates;
  const float *weights, *bias;
  float *sums;
} work;

SIMD_INLINE void do_channels(const fh_channel_row *r, work w, channels c) {
  w.correlates ? correlate_channels(r, w.sums, c) : convolve_channels(r, w.weights, w.bias, c);
}

SIMD_INLINE void do_typed(const fh_channel_row *given, work w, fh_dtype dtype) {
  const fh_channel_row r = *given;  // a copy, which the stores cannot alias
  int64_t first = 0;
  for (; first + WIDE <= r.channels; first += WIDE) {
    do_channels(&r, w, (channels){dtype, first, VECTORS, VF32_LANES});
  }
  if (first + WIDE / 2 <= r.channels) {
    do_channels(&r, w, (channels){dtype, first, VECTORS / 2, VF32_LANES});
    first += WIDE / 2;
  }
  for (; first < r.channels; first += VF32_LANES) {
    do_channels(&r, w, (channels){dtype, first, 1, fh_min(r.channels - first, VF32_LANES)});
  }
}

SIMD_INLINE void do_row(const fh_channel_row *row, work w) {
  if (row->dtype == ACL_FLOAT) return do_typed(row, w, ACL_FLOAT);
  if (row->dtype == ACL_BF16) return do_typed(row, w, ACL_BF16);
  do_typed(row, w, ACL_FLOAT16);
}

static void convolve(const fh_channel_row *row, const float *weights, const float *bias) {
  do_row(row, (work){false, weights, bias});
}

static void correlate(const fh_channel_row *row, float *sums) {
  do_row(row, (work){true, .sums = sums});
}

const fh_by_channel_kernel_table FH_TARGETED(fh_by_channel_kernels) = {convolve, correlate};
