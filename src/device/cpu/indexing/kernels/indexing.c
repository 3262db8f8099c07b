#include "device/cpu/indexing/kernels/indexing.h"

#include "device/cpu/copy/kernels/runs.h"
#include "device/cpu/isa.h"

// Prefetches go to L2, which can have several times as many misses in flight as L1.
enum {
  SHORT_RUN = 2 * CACHE_LINE,
  SHORT_RUNS_AHEAD = 128,
  BYTES_AHEAD = 4096,  // for longer runs; the hardware follows one that is longer still
  PREFETCHED_LINE_BYTES = 256 << 10,  // two such lines fit L2
};

static void ramp(int64_t *offsets, int64_t step, int64_t count) {
  vi64 lanes;
  for (int lane = 0; lane < VF64_LANES; lane++) lanes[lane] = lane * step;
  int64_t i = 0;
  for (; i + VF64_LANES <= count; i += VF64_LANES) vi64_store(offsets + i, lanes + i * step);
  for (; i < count; i++) offsets[i] = i * step;
}

FH_INLINE vi64 load_indices(const char *indices, bool is_wide) {
  int32_t narrow __attribute__((vector_size(VECTOR_BYTES / 2)));
  if (is_wide) return vi64_load(indices);
  memcpy(&narrow, indices, sizeof narrow);
  return __builtin_convertvector(narrow, vi64);
}

FH_INLINE int64_t load_index(const char *index, bool is_wide) {
  int32_t narrow;
  int64_t wide;
  memcpy(is_wide ? (void *)&wide : &narrow, index, is_wide ? sizeof wide : sizeof narrow);
  return is_wide ? wide : narrow;
}

// A place is bad if it or the room behind it is negative, so sign bits collect every fault. The
// arithmetic is unsigned because a bad index may overflow it.
FH_INLINE bool resolve_of(int64_t *offsets, const char *indices, fh_index_line line, int64_t count,
                          bool is_wide) {
  const uint64_t wrap = line.wraps ? line.limit : 0, last = line.limit - 1;
  const uint64_t scale = line.picked_stride;
  uint64_t signs = 0;
  int64_t i = 0;
  if (VF64_LANES > 2 && line.stride == (is_wide ? 8 : 4)) {
    vu64 lane_signs = {0};
    for (; i + VF64_LANES <= count; i += VF64_LANES) {
      const vi64 index = load_indices(indices + i * line.stride, is_wide);
      const vu64 place = (vu64)index + ((vu64)(index < 0) & wrap);
      lane_signs |= place | (last - place);
      vi64_store(offsets + i, (vi64)((vu64)vi64_load(offsets + i) + place * scale));
    }
    signs = (uint64_t)vi32_any((vi32)((vi64)lane_signs < 0)) << 63;
  }
  for (; i < count; i++) {
    const int64_t index = load_index(indices + i * line.stride, is_wide);
    const uint64_t place = index + ((uint64_t)(index >> 63) & wrap);
    signs |= place | (last - place);
    offsets[i] = (int64_t)(offsets[i] + place * scale);
  }
  return signs >> 63 == 0;
}

static bool resolve(int64_t *offsets, const char *indices, const fh_index_line *line,
                    int64_t count) {
  return line->is_wide ? resolve_of(offsets, indices, *line, count, true)
                       : resolve_of(offsets, indices, *line, count, false);
}

FH_INLINE void move_one(const fh_run_list *runs, int64_t i, int64_t bytes, bool scatters,
                        bool stream) {
  char *plain = runs->plain + i * runs->plain_stride, *indexed = runs->indexed + runs->offsets[i];
  (stream ? stream_run : move_run)(scatters ? indexed : plain, scatters ? plain : indexed, bytes);
}

FH_INLINE void prefetch_short_run(const char *run, int64_t bytes) {
  prefetch_l2(run);
  if (bytes > 8) prefetch_l2(run + bytes - 1);
}

FH_INLINE void move_short_runs(fh_run_list runs, int64_t bytes, bool scatters) {
  int64_t i = 0;
  if (runs.is_scattered) {
    for (int64_t j = 0; j < fh_min(runs.count, SHORT_RUNS_AHEAD); j++) {
      prefetch_short_run(runs.indexed + runs.offsets[j], bytes);
    }
    for (; i < runs.count - SHORT_RUNS_AHEAD; i++) {
      prefetch_short_run(runs.indexed + runs.offsets[i + SHORT_RUNS_AHEAD], bytes);
      move_one(&runs, i, bytes, scatters, false);
    }
  }
#pragma GCC unroll 4
  for (; i < runs.count; i++) move_one(&runs, i, bytes, scatters, false);
}

FH_INLINE void move_long_runs(fh_run_list runs, bool scatters, bool stream) {
  const int64_t runs_ahead = fh_ceil_div(BYTES_AHEAD, runs.bytes);
  const int64_t prefetched =
      scatters && stream ? 0 : fh_min(runs.bytes + CACHE_LINE - 1, BYTES_AHEAD);
  for (int64_t i = 0; i < runs.count; i++) {
    const char *ahead = runs.indexed + runs.offsets[fh_min(i + runs_ahead, runs.count - 1)];
    for (int64_t line = 0; line < prefetched; line += CACHE_LINE) prefetch_l2(ahead + line);
    move_one(&runs, i, runs.bytes, scatters, stream);
  }
}

FH_INLINE void move_runs(const fh_run_list *runs, bool scatters) {
  if (runs->bytes == 1) {
    move_short_runs(*runs, 1, scatters);
  } else if (runs->bytes == 2) {
    move_short_runs(*runs, 2, scatters);
  } else if (runs->bytes == 4) {
    move_short_runs(*runs, 4, scatters);
  } else if (runs->bytes == 8) {
    move_short_runs(*runs, 8, scatters);
  } else if (runs->bytes <= SHORT_RUN) {
    move_short_runs(*runs, runs->bytes, scatters);
  } else if (runs->stream && runs->bytes >= MIN_STREAMED_RUN) {
    move_long_runs(*runs, scatters, true);
  } else {
    move_long_runs(*runs, scatters, false);
  }
}

static void gather(const fh_run_list *runs) { move_runs(runs, false); }
static void scatter(const fh_run_list *runs) { move_runs(runs, true); }

// The offsets lie in [first, first + bytes).
typedef struct {
  int64_t first, bytes;
} reach;

static reach reach_of(const fh_run_list *runs) {
  int64_t low = INT64_MAX, high = INT64_MIN;
  for (int64_t i = 0; i < runs->count; i++) {
    low = fh_min(low, runs->offsets[i]);
    high = fh_max(high, runs->offsets[i]);
  }
  return (reach){low, high - low + runs->bytes};
}

// A line touches most cache lines within its reach, but in an order that no prefetcher can follow.
// So the next one is fetched from end to end, a little with each group of moves.
FH_INLINE void move_dense_lines(fh_run_list runs, fh_repetition lines, reach within, int width,
                                bool scatters) {
  enum { GROUP = 8 };
  const int64_t groups = runs.count / GROUP;
  const int64_t share = groups > 0 ? fh_round_up(fh_ceil_div(within.bytes, groups), CACHE_LINE) : 0;
  for (int64_t line = 0; line < lines.count; line++) {
    const char *ahead = runs.indexed + lines.indexed_step + within.first;
    const char *const end = ahead + within.bytes;
    int64_t i = 0;
    for (; i + GROUP <= runs.count; i += GROUP) {
      for (int64_t n = 0; n < share && ahead < end; n += CACHE_LINE, ahead += CACHE_LINE) {
        prefetch_l2(ahead);
      }
#pragma GCC unroll 8
      for (int j = 0; j < GROUP; j++) move_one(&runs, i + j, width, scatters, false);
    }
    for (; i < runs.count; i++) move_one(&runs, i, width, scatters, false);
    runs.plain += lines.plain_step;
    runs.indexed += lines.indexed_step;
  }
}

FH_INLINE void move_lines_of(fh_run_list runs, fh_repetition lines, int width, bool scatters) {
  const reach within = reach_of(&runs);
  if (within.bytes <= fh_min(runs.count * CACHE_LINE, PREFETCHED_LINE_BYTES)) {
    move_dense_lines(runs, lines, within, width, scatters);
    return;
  }
  for (int64_t line = 0; line < lines.count; line++) {
    move_short_runs(runs, width, scatters);
    runs.plain += lines.plain_step;
    runs.indexed += lines.indexed_step;
  }
}

FH_INLINE void move_lines(const fh_run_list *runs, const fh_repetition *lines, bool scatters) {
  if (runs->bytes == 1) {
    move_lines_of(*runs, *lines, 1, scatters);
  } else if (runs->bytes == 2) {
    move_lines_of(*runs, *lines, 2, scatters);
  } else if (runs->bytes == 4) {
    move_lines_of(*runs, *lines, 4, scatters);
  } else {
    move_lines_of(*runs, *lines, 8, scatters);
  }
}

static void gather_lines(const fh_run_list *runs, const fh_repetition *lines) {
  move_lines(runs, lines, false);
}
static void scatter_lines(const fh_run_list *runs, const fh_repetition *lines) {
  move_lines(runs, lines, true);
}

typedef union {
  uint64_t bits;
  float single;
  double real;
} element;

// NaN is both the largest and the least. `sign` is the sign bit of a signed integer, or 0.
FH_INLINE bool prevails(element a, element b, int width, bool is_float, uint64_t sign,
                        bool is_maximum) {
  if (!is_float) return ((a.bits ^ sign) > (b.bits ^ sign)) == is_maximum;
  const double x = width == sizeof(float) ? a.single : a.real;
  const double y = width == sizeof(float) ? b.single : b.real;
  return (is_maximum ? x >= y : x <= y) | __builtin_isnan(x);
}

// The low bytes of an integer sum or product do not depend on sign or width.
FH_INLINE void combine_of(fh_run_list runs, int width, bool is_float, fh_scatter_mode mode) {
  const uint64_t sign = (uint64_t)fh_dtype_table[runs.dtype].is_signed << (8 * width - 1);
  const bool multiplies = mode == FH_SCATTER_MULTIPLY;
  for (int64_t i = 0; i < runs.count; i++) {
    element a = {0}, b = {0};
    char *target = runs.indexed + runs.offsets[i];
    if (runs.is_scattered && i + SHORT_RUNS_AHEAD < runs.count) {
      prefetch_l2(runs.indexed + runs.offsets[i + SHORT_RUNS_AHEAD]);
    }
    memcpy(&a, target, width);
    memcpy(&b, runs.plain + i * runs.plain_stride, width);
    if (mode == FH_SCATTER_MAXIMUM || mode == FH_SCATTER_MINIMUM) {
      a.bits = prevails(a, b, width, is_float, sign, mode == FH_SCATTER_MAXIMUM) ? a.bits : b.bits;
    } else if (!is_float) {
      a.bits = multiplies ? a.bits * b.bits : a.bits + b.bits;
    } else if (width == sizeof(float)) {
      a.single = multiplies ? a.single * b.single : a.single + b.single;
    } else {
      a.real = multiplies ? a.real * b.real : a.real + b.real;
    }
    memcpy(target, &a, width);
  }
}

FH_INLINE void combine_by(const fh_run_list *runs, fh_scatter_mode mode) {
  if (runs->dtype == ACL_FLOAT) {
    combine_of(*runs, 4, true, mode);
  } else if (runs->dtype == ACL_DOUBLE) {
    combine_of(*runs, 8, true, mode);
  } else if (runs->bytes == 1) {
    combine_of(*runs, 1, false, mode);
  } else if (runs->bytes == 2) {
    combine_of(*runs, 2, false, mode);
  } else if (runs->bytes == 4) {
    combine_of(*runs, 4, false, mode);
  } else {
    combine_of(*runs, 8, false, mode);
  }
}

static void combine(const fh_run_list *runs) {
  if (runs->mode == FH_SCATTER_ADD) {
    combine_by(runs, FH_SCATTER_ADD);
  } else if (runs->mode == FH_SCATTER_MULTIPLY) {
    combine_by(runs, FH_SCATTER_MULTIPLY);
  } else if (runs->mode == FH_SCATTER_MAXIMUM) {
    combine_by(runs, FH_SCATTER_MAXIMUM);
  } else {
    combine_by(runs, FH_SCATTER_MINIMUM);
  }
}

const fh_indexing_kernel_table FH_TARGETED(fh_indexing_kernels) = {
    .ramp = ramp,
    .resolve = resolve,
    .gather = gather,
    .scatter = scatter,
    .gather_lines = gather_lines,
    .scatter_lines = scatter_lines,
    .combine = combine,
};
