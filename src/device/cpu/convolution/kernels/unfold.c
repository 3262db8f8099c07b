// A vector of neighbouring outputs is a few masked loads, at offsets that no tap or channel alters.
// So it is worked out once, and each row then costs a load and a store.
#include "device/cpu/convolution/kernels/unfold.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/spaced.h"

enum { AXES = FH_CONVOLUTION_AXES, WIDTH = AXES - 1, ANY_STEP = 0 };

// The wanted rows that belong to one tap.
typedef struct {
  const char *from;
  char *to;
  int32_t channels, shift[AXES];
} tap_rows;

// An output, or a tap.
typedef struct {
  int64_t outer, index[AXES];
} position;

// The lanes whose first taps are evenly spaced, from where lane 0 would be.
typedef struct {
  int64_t offset;
  lane_set lanes;
} piece;

typedef struct {
  vi32 places[AXES];  // of the first tap
  piece pieces[VF32_LANES];
  int piece_count;
} output_vector;

SIMD_INLINE position position_of(int64_t number, const int64_t shape[AXES]) {
  position at;
  for (int i = WIDTH; i >= 0; i--) {
    at.index[i] = number % shape[i];
    number /= shape[i];
  }
  at.outer = number;
  return at;
}

// By at most what is left of its row.
SIMD_INLINE void advance(position *at, const int64_t shape[AXES], int64_t count) {
#pragma GCC unroll 3
  for (int i = WIDTH; i >= 0; i--, count = 1) {
    if ((at->index[i] += count) < shape[i]) return;
    at->index[i] = 0;
  }
  at->outer++;
}

static int64_t list_taps(const fh_unfolding *u, const fh_gemm_reading *reading, tap_rows *taps) {
  const int64_t shape[] = {u->axes[0].taps, u->axes[1].taps, u->axes[2].taps};
  const int64_t area = shape[0] * shape[1] * shape[2], runs = reading->runs;
  const bool outer = u->taps_are_outer;
  position tap = position_of(outer ? reading->run / u->channels : reading->run, shape);
  int64_t skipped = outer ? reading->run % u->channels : 0, count = 0;
  const int64_t rounds = runs / area, extra = runs % area;
  for (int64_t row = 0; row < runs && count < area; advance(&tap, shape, 1), skipped = 0) {
    tap_rows *rows = &taps[count++];
    rows->channels =
        (int32_t)(outer ? fh_min(u->channels - skipped, runs - row) : rounds + (row < extra));
    rows->from = reading->origin + (skipped + tap.outer) * u->channel_step;
    rows->to = reading->to + row * reading->to_stride;
    for (int i = 0; i < AXES; i++) {
      rows->shift[i] = (int32_t)(tap.index[i] * u->axes[i].sliding.dilation);
      rows->from += rows->shift[i] * u->axes[i].step;
    }
    row += outer ? rows->channels : 1;
  }
  return count;
}

SIMD_INLINE void take_outputs(const fh_unfolding *u, position *at, int64_t count,
                              output_vector *vector) {
  const int64_t shape[] = {u->axes[0].outputs, u->axes[1].outputs, u->axes[2].outputs};
  int pieces = 0;
  for (int i = 0; i < AXES; i++) vector->places[i] = vi32_splat(0);
  for (int64_t lane = 0, end; lane < count; lane = end) {
    end = fh_min(count, lane + shape[WIDTH] - at->index[WIDTH]);
    int64_t offset = at->outer * u->image_step;
#pragma GCC unroll 3
    for (int i = 0; i < AXES; i++) {
      const fh_sliding *sliding = &u->axes[i].sliding;
      const int64_t first = at->index[i] - (i == WIDTH ? lane : 0);
      const int64_t place = first * sliding->stride - sliding->before;
      vi32 places = vi32_splat((int32_t)place);
      if (i == WIDTH) places += vi32_iota() * (int32_t)sliding->stride;
      vector->places[i] = vi32_select(vi32_first(lane), vector->places[i], places);
      offset += place * u->axes[i].step;
    }
    if (pieces == 0 || vector->pieces[pieces - 1].offset != offset) {
      vector->pieces[pieces++] = (piece){offset, 0};
    }
    vector->pieces[pieces - 1].lanes |= lanes_between(lane, end);
    advance(at, shape, end - lane);
  }
  vector->piece_count = pieces;
}

SIMD_INLINE lane_set lanes_inside(const fh_unfolding *u, const output_vector *vector,
                                  const int32_t shift[AXES]) {
  lane_set inside = ALL_LANES;
#pragma GCC unroll 3
  for (int i = 0; i < AXES; i++) {
    inside &= lanes_where((vu32)(vector->places[i] + shift[i]) < (uint32_t)u->axes[i].size);
  }
  return inside;
}

typedef struct {
  int64_t size, kind;  // constants: the element's bytes, and the step if that is 1 or 2
  int64_t step, from_step, to_step;
} mover;

// Sets the lanes of a vector in each channel's row. The first piece clears the others.
SIMD_INLINE void move_piece(mover m, char *to, const char *from, int64_t channels, lane_set lanes,
                            bool is_first) {
  for (; channels > 0; channels--, to += m.to_step, from += m.from_step) {
    if (m.kind == ANY_STEP) {
      if (is_first) memset(to, 0, VF32_LANES * m.size);
      move_lanes(to, 1, from, m.step, lanes, m.size);
    } else if (m.size == sizeof(float)) {
      const vi32 x = (vi32)vf32_load_spaced(from, m.kind, lanes);
      vi32_store(to, is_first ? x : x | vi32_load(to));
    } else {
      const vh16 x = vh16_load_spaced(from, m.kind, lanes);
      vh16_store(to, is_first ? x : x | vh16_load(to));
    }
  }
}

SIMD_INLINE void unfold_by(const fh_unfolding *given, const fh_gemm_reading *reading, mover m) {
  const fh_unfolding u = *given;  // a copy, which the stores cannot alias
  const int64_t area = u.axes[0].taps * u.axes[1].taps * u.axes[2].taps, length = reading->length;
  m.from_step = u.channel_step;
  m.to_step = reading->to_stride * (u.taps_are_outer ? 1 : fh_min(area, reading->runs));
  tap_rows taps[FH_GEMM_MAX_READ_RUNS];
  const tap_rows *const end = taps + list_taps(given, reading, taps);
  position at = position_of(reading->start,
                            (int64_t[]){u.axes[0].outputs, u.axes[1].outputs, u.axes[2].outputs});
  int32_t last_shift[AXES];
  for (int i = 0; i < AXES; i++) {
    last_shift[i] = (int32_t)((u.axes[i].taps - 1) * u.axes[i].sliding.dilation);
  }
  for (int64_t done = 0; done < length; done += VF32_LANES) {
    output_vector vector;
    take_outputs(&u, &at, fh_min(length - done, VF32_LANES), &vector);
    // Most vectors are clear of the border, and need no test for each tap.
    const bool is_clear = (lanes_inside(&u, &vector, (int32_t[AXES]){0}) &
                           lanes_inside(&u, &vector, last_shift)) == ALL_LANES;
    for (const tap_rows *tap = taps; tap < end; tap++) {
      const lane_set inside = is_clear ? ALL_LANES : lanes_inside(&u, &vector, tap->shift);
      char *const to = tap->to + done * m.size;
      const piece *each = vector.pieces;
      move_piece(m, to, tap->from + each->offset, tap->channels, each->lanes & inside, true);
      while (++each < vector.pieces + vector.piece_count) {
        move_piece(m, to, tap->from + each->offset, tap->channels, each->lanes & inside, false);
      }
    }
  }
}

SIMD_INLINE void unfold_sized(const fh_unfolding *u, const fh_gemm_reading *reading, int64_t size) {
  const int64_t step = u->axes[WIDTH].step / size * u->axes[WIDTH].sliding.stride;
  if (step == 1) return unfold_by(u, reading, (mover){size, 1});
  if (step == 2) return unfold_by(u, reading, (mover){size, 2});
  unfold_by(u, reading, (mover){size, ANY_STEP, step});
}

static void unfold(const void *context, const fh_gemm_reading *reading) {
  const fh_unfolding *u = context;
  u->element_bytes == 4 ? unfold_sized(u, reading, 4) : unfold_sized(u, reading, 2);
}

const fh_unfold_kernel_table FH_TARGETED(fh_unfold_kernels) = {unfold};
