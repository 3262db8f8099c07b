#include "device/cpu/blend/kernels/blend.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

enum { FEW_CHANNELS = 3, NOWHERES = 8 };

SIMD_INLINE vf32 load(const float *p, int64_t n) { return (vf32)lanes_load(ACL_FLOAT, p, 0, n); }
SIMD_INLINE void store(float *p, int64_t n, vf32 x) { lanes_store(ACL_FLOAT, p, 0, n, (lanes)x); }

// Whether a tap is on the image is as good as random near its edge, so nothing branches on that.
SIMD_INLINE vi32 is_placed(int32_t place) { return vi32_splat(place) >= 0; }

SIMD_INLINE const float *row_at(const fh_blend_block *b, int32_t place) {
  return b->rows + (place & ~(place >> 31)) * b->channels;
}

SIMD_INLINE void make_point(const fh_blend_block *b, int64_t point, int64_t channel, int64_t n) {
  vf32 sum = vf32_zero();
  for (int64_t tap = 0, at = point; tap < b->taps; tap++, at += b->tap_pitch) {
    const vf32 row = load(row_at(b, b->places[at]) + channel, n);
    sum =
        vf32_select(is_placed(b->places[at]), vf32_fma(row, vf32_splat(b->weights[at]), sum), sum);
  }
  store(b->points + point * b->channels + channel, n, sum);
}

// `place < 0 ? nowhere : from + at`, in a form that compilers do not turn into a branch.
SIMD_INLINE float *if_placed(int64_t place, const float *from, int64_t at, const float *nowhere) {
  const uintptr_t there = (uintptr_t)from + at * sizeof(float), misses = place >> 63;
  return (float *)((there & ~misses) | ((uintptr_t)nowhere & misses));
}

// With a few channels, as a picture has, scalars beat a vector that is mostly empty.
SIMD_INLINE void blend_few(fh_blend_operand result, fh_blend_block b, int channels) {
  // Stand-ins for the rows of unplaced taps: several, so that no addition waits for the last.
  float nowhere[NOWHERES][FEW_CHANNELS + 1] = {0};
  for (int64_t point = 0; point < b.count; point++, b.points += channels) {
    float values[FEW_CHANNELS] = {0};
#pragma GCC unroll 4
    for (int c = 0; result != FH_BLEND_POINTS && c < channels; c++) values[c] = b.points[c];
    for (int64_t tap = 0, at = point; tap < b.taps; tap++, at += b.tap_pitch) {
      const int64_t place = b.places[at];
      float *spare = nowhere[result == FH_BLEND_ROWS ? tap & (NOWHERES - 1) : 0];
      float *row = if_placed(place, b.rows, place * channels, spare), dot = 0;
      const float weight = result == FH_BLEND_POINTS ? *if_placed(place, b.weights, at, spare)
                           : result == FH_BLEND_ROWS ? b.weights[at]
                                                     : 0;
#pragma GCC unroll 4
      for (int c = 0; c < channels; c++) {
        if (result == FH_BLEND_POINTS) values[c] += row[c] * weight;
        if (result == FH_BLEND_ROWS) row[c] += values[c] * weight;
        if (result == FH_BLEND_WEIGHTS) dot += values[c] * row[c];
      }
      if (result != FH_BLEND_WEIGHTS) continue;
      b.weights[at] = 0;
      *if_placed(place, b.weights, at, nowhere[1]) = dot;
    }
#pragma GCC unroll 4
    for (int c = 0; result == FH_BLEND_POINTS && c < channels; c++) b.points[c] = values[c];
  }
}

// False if there are more.
SIMD_INLINE bool blends_few(fh_blend_operand result, const fh_blend_block *block) {
  if (block->channels == 1) blend_few(result, *block, 1);
  if (block->channels == 2) blend_few(result, *block, 2);
  if (block->channels == 3) blend_few(result, *block, 3);
  return block->channels <= FEW_CHANNELS;
}

static void make_points(const fh_blend_block *block) {
  if (blends_few(FH_BLEND_POINTS, block)) return;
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
  if (blends_few(FH_BLEND_ROWS, block)) return;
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
  if (blends_few(FH_BLEND_WEIGHTS, block)) return;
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
