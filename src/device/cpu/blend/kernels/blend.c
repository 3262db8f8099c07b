#include "device/cpu/blend/kernels/blend.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

SIMD_INLINE vf32 load(const float *p, int64_t n) { return (vf32)lanes_load(ACL_FLOAT, p, 0, n); }
SIMD_INLINE void store(float *p, int64_t n, vf32 x) { lanes_store(ACL_FLOAT, p, 0, n, (lanes)x); }

SIMD_INLINE void make_point(const fh_blend_block *b, int64_t point, int64_t channel, int64_t n) {
  vf32 sum = vf32_zero();
  for (int64_t tap = 0, at = point; tap < b->taps; tap++, at += b->tap_pitch) {
    if (b->places[at] < 0) continue;
    const vf32 row = load(b->rows + b->places[at] * b->channels + channel, n);
    sum = vf32_fma(row, vf32_splat(b->weights[at]), sum);
  }
  store(b->points + point * b->channels + channel, n, sum);
}

static void make_points(const fh_blend_block *block) {
  const fh_blend_block b = *block;
  for (int64_t point = 0; point < b.count; point++) {
    int64_t channel = 0;
    for (; channel + VF32_LANES <= b.width; channel += VF32_LANES) {
      make_point(&b, point, channel, VF32_LANES);
    }
    if (channel < b.width) make_point(&b, point, channel, b.width - channel);
  }
}

// The channels left over are scalar: the next point often adds to the same row, and a load that
// follows a partial store must wait for it.
static void add_to_rows(const fh_blend_block *block) {
  const fh_blend_block b = *block;
  for (int64_t point = 0; point < b.count; point++) {
    const float *from = b.points + point * b.channels;
    for (int64_t tap = 0, at = point; tap < b.taps; tap++, at += b.tap_pitch) {
      if (b.places[at] < 0) continue;
      float *row = b.rows + b.places[at] * b.channels;
      const float weight = b.weights[at];
      int64_t c = 0;
      for (; c + VF32_LANES <= b.width; c += VF32_LANES) {
        vf32_store(row + c, vf32_fma(vf32_load(from + c), vf32_splat(weight), vf32_load(row + c)));
      }
      for (; c < b.width; c++) row[c] += from[c] * weight;
    }
  }
}

static void make_weights(const fh_blend_block *block) {
  const fh_blend_block b = *block;
  for (int64_t point = 0; point < b.count; point++) {
    const float *from = b.points + point * b.channels;
    for (int64_t tap = 0, at = point; tap < b.taps; tap++, at += b.tap_pitch) {
      vf32 sum = vf32_zero();
      for (int64_t c = 0; c < b.width && b.places[at] >= 0; c += VF32_LANES) {
        const int64_t n = fh_min(VF32_LANES, b.width - c);
        sum = vf32_fma(load(from + c, n), load(b.rows + b.places[at] * b.channels + c, n), sum);
      }
      b.weights[at] = vf32_sum(sum);
    }
  }
}

const fh_blend_kernels FH_TARGETED(fh_blend_kernel_sets) = {{
    [FH_BLEND_POINTS] = make_points,
    [FH_BLEND_ROWS] = add_to_rows,
    [FH_BLEND_WEIGHTS] = make_weights,
}};
