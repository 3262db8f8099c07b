#include "device/cpu/convolution/kernels/depthwise.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/accumulate.h"
#include "device/cpu/simd/spaced.h"

// A strip is a vector from each of this many rows of outputs, at most.
enum { STRIP_ROWS = 8, MAX_RUN = FH_DEPTHWISE_MAX_RUN };

SIMD_INLINE int64_t size_of(fh_dtype dtype) { return dtype == ACL_FLOAT ? 4 : 2; }

SIMD_INLINE vf32 load(fh_dtype dtype, const char *from, int64_t step, lane_set lanes) {
  if (dtype == ACL_FLOAT) return vf32_load_spaced(from, step, lanes);
  const vh16 halves = vh16_load_spaced(from, step, lanes);
  return dtype == ACL_BF16 ? vf32_from_bf16(halves) : vf32_from_f16(halves);
}

SIMD_INLINE void store(fh_dtype dtype, char *to, int64_t step, vf32 x, int64_t count) {
  if (dtype == ACL_FLOAT) return vf32_store_spaced(to, step, x, count);
  vh16_store_spaced(to, step, dtype == ACL_BF16 ? vf32_to_bf16(x) : vf32_to_f16(x), count);
}

SIMD_INLINE void stage_rows(fh_depthwise_staging s, fh_dtype dtype, int64_t step) {
  const int64_t vectors = s.width / VF32_LANES;
  lane_set wanted[FH_DEPTHWISE_MAX_WIDTH / VF32_LANES];
  for (int64_t v = 0; v < vectors; v++) {
    wanted[v] = lanes_within(s.left - v * VF32_LANES, s.right - v * VF32_LANES);
  }
  for (int64_t row = 0; row < s.rows; row++, s.from.data += s.from.row) {
    const lane_set inside = row >= s.top && row < s.bottom ? ALL_LANES : 0;
    const char *from = s.from.data;
    for (int64_t v = 0; v < vectors; v++, s.to += VF32_LANES) {
      vf32_store(s.to, load(dtype, from, step, wanted[v] & inside));
      from += VF32_LANES * step * size_of(dtype);
    }
  }
}

SIMD_INLINE void stage_typed(const fh_depthwise_staging *s, fh_dtype dtype) {
  if (s->from.step == 1) return stage_rows(*s, dtype, 1);
  if (s->from.step == 2) return stage_rows(*s, dtype, 2);
  stage_rows(*s, dtype, s->from.step);
}

static void stage(const fh_depthwise_staging *s) {
  if (s->from.dtype == ACL_FLOAT) return stage_typed(s, ACL_FLOAT);
  if (s->from.dtype == ACL_BF16) return stage_typed(s, ACL_BF16);
  stage_typed(s, ACL_FLOAT16);
}

typedef struct {
  const float *staged;
  int64_t pitch, rows, count;  // of lanes
  const fh_tap_run *runs, *runs_end;
  fh_depthwise_rows out;
} strip;

// Other types and steps take a turn through memory, which keeps the strips' code small.
static void store_strip(const strip *s, const vf32 *sums) {
  const fh_depthwise_rows out = s->out;
  for (int64_t row = 0; row < s->rows; row++) {
    store(out.dtype, out.data + row * out.row, out.step, sums[row], s->count);
  }
}

static void load_strip(const strip *s, vf32 *values) {
  const fh_depthwise_rows out = s->out;
  for (int64_t row = 0; row < s->rows; row++) {
    values[row] = load(out.dtype, out.data + row * out.row, out.step, lanes_between(0, s->count));
  }
}

SIMD_INLINE void convolve_run(vf32 *sums, const float *from, int64_t pitch, const float *weights,
                              int rows, int taps) {
  vf32 repeated[MAX_RUN];
#pragma GCC unroll 4
  for (int tap = 0; tap < taps; tap++) repeated[tap] = vf32_splat(weights[tap]);
#pragma GCC unroll 12
  for (int i = 0; i < rows + taps - 1; i++, from += pitch) {
    const vf32 x = vf32_load(from);
#pragma GCC unroll 4
    for (int tap = 0; tap < taps; tap++) {
      const int row = i - tap;
      if (row >= 0 && row < rows) sums[row] = vf32_accumulate(repeated[tap], x, sums[row]);
    }
  }
}

SIMD_INLINE void convolve_rows(const strip *s, const float *weights, float bias, int rows) {
  vf32 sums[STRIP_ROWS];
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++) sums[row] = vf32_splat(bias);
  for (const fh_tap_run *run = s->runs; run < s->runs_end; weights += run++->taps) {
    const float *from = s->staged + run->offset;
    if (run->taps == 3) {
      convolve_run(sums, from, s->pitch, weights, rows, 3);
    } else if (run->taps == MAX_RUN) {
      convolve_run(sums, from, s->pitch, weights, rows, MAX_RUN);
    } else if (run->taps == 2) {
      convolve_run(sums, from, s->pitch, weights, rows, 2);
    } else {
      convolve_run(sums, from, s->pitch, weights, rows, 1);
    }
  }
  const fh_depthwise_rows out = s->out;
  const int64_t count = s->count;
  if (out.dtype == ACL_FLOAT && out.step == 1) {
#pragma GCC unroll 8
    for (int row = 0; row < rows; row++) {
      store(ACL_FLOAT, out.data + row * out.row, 1, sums[row], count);
    }
    return;
  }
  vf32 kept[STRIP_ROWS];
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++) kept[row] = sums[row];
  store_strip(s, kept);
}

// The unused lanes are cleared in both factors, or an infinity in one would spread.
SIMD_INLINE void correlate_run(float *totals, const float *from, int64_t pitch, const vf32 *factors,
                               vi32 used, int rows, int taps) {
  vf32 sums[MAX_RUN] = {0};
#pragma GCC unroll 12
  for (int i = 0; i < rows + taps - 1; i++, from += pitch) {
    const vf32 x = (vf32)(vi32_load(from) & used);
#pragma GCC unroll 4
    for (int tap = 0; tap < taps; tap++) {
      const int row = i - tap;
      if (row >= 0 && row < rows) sums[tap] = vf32_accumulate(factors[row], x, sums[tap]);
    }
  }
#pragma GCC unroll 4
  for (int tap = 0; tap < taps; tap++, totals += FH_DEPTHWISE_LANES) {
    vf32_store(totals, vf32_load(totals) + sums[tap]);
  }
}

SIMD_INLINE void correlate_rows(const strip *s, float *sums, int rows) {
  vf32 loaded[STRIP_ROWS], factors[STRIP_ROWS];
  load_strip(s, loaded);
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++) factors[row] = loaded[row];
  const vi32 used = vi32_first(s->count);
  const strip own = *s;  // a copy, which the stores cannot alias
  for (const fh_tap_run *run = own.runs; run < own.runs_end; run++) {
    const float *from = own.staged + run->offset;
    const int64_t taps = run->taps;
    if (taps == 3) {
      correlate_run(sums, from, own.pitch, factors, used, rows, 3);
    } else if (taps == MAX_RUN) {
      correlate_run(sums, from, own.pitch, factors, used, rows, MAX_RUN);
    } else if (taps == 2) {
      correlate_run(sums, from, own.pitch, factors, used, rows, 2);
    } else {
      correlate_run(sums, from, own.pitch, factors, used, rows, 1);
    }
    sums += taps * FH_DEPTHWISE_LANES;
  }
}

// What is done with each strip: with `sums` a correlation, and otherwise a convolution.
typedef struct {
  const float *weights;
  float bias;
  float *sums;
} work;

SIMD_INLINE void do_rows(const strip *s, work w, bool correlates, int rows) {
  correlates ? correlate_rows(s, w.sums, rows) : convolve_rows(s, w.weights, w.bias, rows);
}

SIMD_INLINE void do_strip(const strip *s, work w, bool correlates) {
  switch (s->rows) {
    case 1:
      return do_rows(s, w, correlates, 1);
    case 2:
      return do_rows(s, w, correlates, 2);
    case 3:
      return do_rows(s, w, correlates, 3);
    case 4:
      return do_rows(s, w, correlates, 4);
    case 5:
      return do_rows(s, w, correlates, 5);
    case 6:
      return do_rows(s, w, correlates, 6);
    case 7:
      return do_rows(s, w, correlates, 7);
    default:
      return do_rows(s, w, correlates, STRIP_ROWS);
  }
}

// A lone row, whose runs are single taps, is taken as rows of one vector.
SIMD_INLINE void do_tile(const fh_depthwise_tile *tile, work w, bool correlates) {
  const int64_t vector_bytes = VF32_LANES * tile->out.step * size_of(tile->out.dtype);
  const bool is_lone = tile->pitch == 0;
  strip s = {.pitch = is_lone ? VF32_LANES : tile->pitch,
             .runs = tile->runs,
             .runs_end = tile->runs_end,
             .out = tile->out};
  if (is_lone) s.out.row = vector_bytes;
  for (int64_t row = 0, rows; row < tile->rows; row += rows) {
    const int64_t left = tile->rows - row;
    rows = left <= STRIP_ROWS ? left : fh_min(left / 2, STRIP_ROWS);
    s.staged = tile->staged + row * tile->pitch;
    s.out.data = tile->out.data + row * tile->out.row;
    for (int64_t columns = tile->columns, vectors; columns > 0; columns -= vectors * VF32_LANES) {
      vectors = is_lone ? fh_min(fh_max(columns / VF32_LANES, 1), STRIP_ROWS) : 1;
      s.rows = rows * vectors;
      s.count = fh_min(columns, VF32_LANES);
      do_strip(&s, w, correlates);
      s.staged += vectors * VF32_LANES;
      s.out.data += vectors * vector_bytes;
    }
  }
}

static void convolve(const fh_depthwise_tile *tile, const float *weights, float bias) {
  do_tile(tile, (work){weights, bias}, false);
}

static void correlate(const fh_depthwise_tile *tile, float *sums) {
  do_tile(tile, (work){.sums = sums}, true);
}

const fh_depthwise_kernel_table FH_TARGETED(fh_depthwise_kernels) = {stage, convolve, correlate};
