#include "device/cpu/convolution/kernels/winograd_weight.h"

#include "base/arith.h"
#include "device/cpu/convolution/kernels/winograd_terms.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/spaced.h"

enum { SQUARE_TILES = VF32_LANES / 2 - 1 };  // whose inputs a vector spans

// Two outputs become four terms.
SIMD_INLINE void spread_outputs(vf32 *x, int64_t step) {
  const vf32 a = x[0], b = x[step];
  x[step] = a + b;
  x[2 * step] = a - b;
  x[3 * step] = -b;
}

// Four sums become three taps.
SIMD_INLINE void gather_taps(vf32 *x, int64_t step) {
  const vf32 mean = (x[step] + x[2 * step]) * 0.5f;
  x[0] += mean;
  x[step] = (x[step] - x[2 * step]) * 0.5f;
  x[2 * step] = mean + x[3 * step];
}

// One of the four rows of terms, for a vector of channels. The columns are transformed while the
// pixels are still in the lanes, where neighbouring tiles share that work.
SIMD_INLINE void transform_square(fh_winograd_rows terms, const fh_winograd_band *band,
                                  const lane_set inside[SIDE], int side) {
  const float *from = band->planes + band->y * band->row + band->x;
  vf32 square[VF32_LANES];
#pragma GCC unroll 16
  for (int64_t c = 0; c < VF32_LANES; c++, from += band->channel) {
    vf32 column[SIDE];
#pragma GCC unroll 4
    for (int64_t y = 0; y < SIDE; y++) {
      column[y] = vf32_load_spaced((const char *)(from + y * band->row), 1,
                                   c < band->channels ? inside[y] : 0);
    }
    transform_inputs(column, 1);
    square[c] = column[side];
  }
  vf32_transpose(square);
  float *to = terms.data + terms.term * side * SIDE;
#pragma GCC unroll 7
  for (int64_t tile = 0; tile < SQUARE_TILES; tile++, to += terms.row) {
    if (tile == band->tiles) break;
    const vf32 *pixels = square + 2 * tile;
    vf32 x[SIDE] = {pixels[0], pixels[1], pixels[2], pixels[3]};
    transform_inputs(x, 1);
#pragma GCC unroll 4
    for (int64_t i = 0; i < SIDE; i++) vf32_store(to + i * terms.term, x[i]);
  }
}

static void from_band(fh_winograd_rows terms, const fh_winograd_band *given) {
  fh_winograd_band rest = *given;
  for (; rest.channels > 0; rest.channels -= VF32_LANES, terms.data += VF32_LANES) {
    fh_winograd_band band = rest;
    fh_winograd_rows to = terms;
    for (; band.tiles > 0; band.tiles -= SQUARE_TILES, band.x += 2L * SQUARE_TILES) {
      const lane_set columns = lanes_within(-band.x, band.width - band.x);
      lane_set inside[SIDE];
      for (int y = 0; y < SIDE; y++) {
        inside[y] = band.y + y >= 0 && band.y + y < band.height ? columns : 0;
      }
#pragma GCC unroll 4
      for (int side = 0; side < SIDE; side++) transform_square(to, &band, inside, side);
      to.data += SQUARE_TILES * to.row;
    }
    rest.planes += VF32_LANES * rest.channel;
  }
}

static void from_outputs(fh_winograd_rows terms, fh_winograd_rows outputs, int64_t filters,
                         int64_t tiles) {
  for (; filters > 0; filters--, terms.data += terms.row, outputs.data += outputs.row) {
    for (int64_t tile = 0; tile < tiles; tile += VF32_LANES) {
      vf32 x[TERMS];
#pragma GCC unroll 4
      for (int i = 0; i < 4; i++) {
        x[i / 2 * SIDE + i % 2] = vf32_load(outputs.data + i * outputs.term + tile);
      }
#pragma GCC unroll 2
      for (int64_t i = 0; i < 2; i++) spread_outputs(x + i, SIDE);
#pragma GCC unroll 4
      for (int64_t i = 0; i < SIDE; i++) spread_outputs(x + i * SIDE, 1);
      store_terms(terms.data + tile, terms.term, x);
    }
  }
}

static void add_taps(fh_winograd_taps *totals, fh_winograd_rows sums, int64_t filters,
                     int64_t channels) {
  for (; filters > 0; filters--, totals++, sums.data += sums.row) {
    for (int64_t c = 0; c < channels; c += VF32_LANES) {
      vf32 x[TERMS];
      load_terms(x, sums.data + c, sums.term);
#pragma GCC unroll 4
      for (int64_t i = 0; i < SIDE; i++) gather_taps(x + i, SIDE);
#pragma GCC unroll 3
      for (int64_t i = 0; i < 3; i++) gather_taps(x + i * SIDE, 1);
#pragma GCC unroll 9
      for (int i = 0; i < TAPS; i++) {
        float *total = (*totals)[i] + c;
        vf32_store(total, vf32_load(total) + x[i / 3 * SIDE + i % 3]);
      }
    }
  }
}

SIMD_INLINE void store_dense_taps(float *to, const vf32 x[TAPS], int64_t channels) {
#pragma GCC unroll 3
  for (int first = 0; first < TAPS; first += VF32_LANES) {
    const int count = TAPS - first < VF32_LANES ? TAPS - first : VF32_LANES;
    vf32 square[VF32_LANES] = {0};
#pragma GCC unroll 9
    for (int i = 0; i < count; i++) square[i] = x[first + i];
    vf32_transpose(square);
#pragma GCC unroll 16
    for (int64_t i = 0; i < VF32_LANES; i++) {
      if (i < channels) vf32_store_partial(to + i * TAPS + first, square[i], count);
    }
  }
}

SIMD_INLINE void store_taps(float *to, const fh_winograd_filters *f, const vf32 x[TAPS],
                            int64_t channels) {
  if (f->channel != 1) return store_dense_taps(to, x, channels);
#pragma GCC unroll 9
  for (int i = 0; i < TAPS; i++) {
    vf32_store_partial(to + i / 3 * f->tap_row + i % 3 * f->tap, x[i], channels);
  }
}

static bool to_filters(const fh_winograd_filters *given, fh_winograd_taps *totals, int64_t parts,
                       int64_t part) {
  fh_winograd_filters f = *given;  // a copy, which the stores cannot alias
  vf32 poison = vf32_zero();
  for (; f.filters > 0; f.filters--, f.data += f.filter, totals++) {
    for (int64_t c = 0; c < f.channels; c += VF32_LANES) {
      vf32 x[TAPS] = {0};
      for (int64_t p = 0; p < parts; p++) {
#pragma GCC unroll 9
        for (int i = 0; i < TAPS; i++) x[i] += vf32_load(totals[p * part][i] + c);
      }
#pragma GCC unroll 9
      for (int i = 0; i < TAPS; i++) poison += x[i] * 0;
      store_taps(f.data + c * f.channel, &f, x, fh_min(f.channels - c, VF32_LANES));
    }
  }
  return !vi32_any(vf32_is_nan(poison));
}

const fh_winograd_weight_kernel_table FH_TARGETED(fh_winograd_weight_kernels) = {
    from_band, from_outputs, add_taps, to_filters};
