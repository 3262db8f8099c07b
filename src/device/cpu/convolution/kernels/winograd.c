#include "device/cpu/convolution/kernels/winograd.h"

#include "base/arith.h"
#include "device/cpu/convolution/kernels/winograd_terms.h"
#include "device/cpu/isa.h"

// Three taps become four terms.
SIMD_INLINE void transform_taps(vf32 *x, int64_t step) {
  const vf32 ends = (x[0] + x[2 * step]) * 0.5f, middle = x[step] * 0.5f;
  x[3 * step] = x[2 * step];
  x[step] = ends + middle;
  x[2 * step] = ends - middle;
}

// Four sums become two outputs.
SIMD_INLINE void transform_sums(vf32 *x, int64_t step) {
  x[0] += x[step] + x[2 * step];
  x[step] -= x[2 * step] + x[3 * step];
}

static void from_windows(fh_winograd_rows terms, fh_winograd_rows windows, int64_t channels,
                         int64_t tiles) {
  for (; channels > 0; channels--, terms.data += terms.row, windows.data += windows.row) {
    for (int64_t tile = 0; tile < tiles; tile += VF32_LANES) {
      vf32 x[TERMS];
      load_terms(x, windows.data + tile, windows.term);
#pragma GCC unroll 4
      for (int64_t i = 0; i < SIDE; i++) transform_inputs(x + i, SIDE);
#pragma GCC unroll 4
      for (int64_t i = 0; i < SIDE; i++) transform_inputs(x + i * SIDE, 1);
      store_terms(terms.data + tile, terms.term, x);
    }
  }
}

SIMD_INLINE void load_dense_taps(vf32 x[TERMS], const float *from, int64_t channels) {
#pragma GCC unroll 3
  for (int first = 0; first < TAPS; first += VF32_LANES) {
    const int count = TAPS - first < VF32_LANES ? TAPS - first : VF32_LANES;
    vf32 square[VF32_LANES];
#pragma GCC unroll 16
    for (int64_t i = 0; i < VF32_LANES; i++) {
      square[i] = i < channels ? vf32_load_partial(from + i * TAPS + first, count) : vf32_zero();
    }
    vf32_transpose(square);
#pragma GCC unroll 9
    for (int i = 0; i < count; i++) x[(first + i) / 3 * SIDE + (first + i) % 3] = square[i];
  }
}

SIMD_INLINE void transform_channels(float *to, int64_t term, const fh_winograd_filters *filters,
                                    const float *from, int64_t channels) {
  vf32 x[TERMS];
  if (filters->channel == 1) {
#pragma GCC unroll 9
    for (int i = 0; i < TAPS; i++) {
      const float *tap = from + i / 3 * filters->tap_row + i % 3 * filters->tap;
      x[i / 3 * SIDE + i % 3] =
          channels == VF32_LANES ? vf32_load(tap) : vf32_load_partial(tap, channels);
    }
  } else {
    load_dense_taps(x, from, channels);
  }
#pragma GCC unroll 3
  for (int64_t i = 0; i < 3; i++) transform_taps(x + i, SIDE);
#pragma GCC unroll 4
  for (int64_t i = 0; i < SIDE; i++) transform_taps(x + i * SIDE, 1);
  store_terms(to, term, x);
}

static void from_filters(fh_winograd_rows terms, const fh_winograd_filters *given) {
  fh_winograd_filters f = *given;  // a copy, which the stores cannot alias
  for (; f.filters > 0; f.filters--, f.data += f.filter, terms.data += terms.row) {
    int64_t c = 0;
    for (; c + VF32_LANES <= f.channels; c += VF32_LANES) {
      transform_channels(terms.data + c, terms.term, &f, f.data + c * f.channel, VF32_LANES);
    }
    if (c == f.channels) continue;
    transform_channels(terms.data + c, terms.term, &f, f.data + c * f.channel, f.channels - c);
  }
}

SIMD_INLINE void store_interleaved(float *to, vf32 even, vf32 odd) {
#pragma GCC unroll 2
  for (int half = 0; half < 2; half++, to += VF32_LANES) {
    vf32 mixed = {0};
#pragma GCC unroll 16
    for (int i = 0; i < VF32_LANES; i++)
      mixed[i] = (i % 2 ? odd : even)[(half * VF32_LANES + i) / 2];
    vf32_store(to, mixed);
  }
}

// Returns zeros, unless a result is not finite.
SIMD_INLINE vf32 add_run(float *out, const float *line, int64_t columns, const float *bias) {
  vf32 poison = vf32_zero();
  int64_t i = 0;
  for (; i + VF32_LANES <= columns; i += VF32_LANES) {
    const vf32 y = vf32_load(line + i) + (bias ? vf32_splat(*bias) : vf32_load(out + i));
    poison += y * 0;
    vf32_store(out + i, y);
  }
  if (i == columns) return poison;
  const vf32 y = vf32_load_partial(line + i, columns - i) +
                 (bias ? vf32_splat(*bias) : vf32_load_partial(out + i, columns - i));
  vf32_store_partial(out + i, y, columns - i);
  return poison + y * 0;
}

static bool to_outputs(const fh_winograd_outputs *given, fh_winograd_rows sums) {
  fh_winograd_outputs o = *given;
  vf32 poison = vf32_zero();
  for (int64_t plane = 0; plane < o.planes; plane++, o.out += o.plane, sums.data += sums.row) {
    float lines[2][2 * FH_WINOGRAD_TILES];
    for (int64_t tile = 0; tile < o.tiles; tile += VF32_LANES) {
      vf32 x[TERMS];
      load_terms(x, sums.data + tile, sums.term);
#pragma GCC unroll 4
      for (int64_t i = 0; i < SIDE; i++) transform_sums(x + i, SIDE);
#pragma GCC unroll 2
      for (int64_t y = 0; y < 2; y++) {
        transform_sums(x + y * SIDE, 1);
        store_interleaved(lines[y] + 2 * tile, x[y * SIDE], x[y * SIDE + 1]);
      }
    }
    for (const fh_winograd_run *run = o.runs; run < o.runs_end; run++) {
      for (int64_t y = 0; y < run->rows; y++) {
        poison += add_run(o.out + run->offset + y * o.row, lines[y] + 2 * run->first_tile,
                          run->columns, o.bias ? o.bias + plane : NULL);
      }
    }
  }
  return !vi32_any(vf32_is_nan(poison));
}

const fh_winograd_kernel_table FH_TARGETED(fh_winograd_kernels) = {from_windows, from_filters,
                                                                   to_outputs};
