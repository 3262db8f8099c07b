// The register-blocked heart of the matrix product, as a template over the multiply-add.
#pragma once

#include "device/cpu/gemm/kernels/gemm.h"
#include "device/cpu/simd/simd.h"

enum {
  // Three quarters of the registers hold sums; the rest hold a step of B and a word of A.
  PANEL_VECTORS = VECTOR_REGISTERS / 8,
  PANEL_COLUMNS = PANEL_VECTORS * VF32_LANES,
  // About 100 cycles: memory keeps up with that, and the bookkeeping is lost in it.
  STEPS_PER_LOOKAHEAD = 16 / PANEL_VECTORS,
  LINES_PER_LOOKAHEAD = 4,
  CACHE_LINE = 64,
};

typedef vf32 word_product(vf32 a, vf32 b, vf32 sum);
// What a tile's sum makes of the total at `at`, which may be yet to be set.
typedef vf32 sum_joiner(const float *at, vf32 sum, bool accumulates);
typedef vf32 tile_sums[FH_GEMM_STRIP_ROWS][PANEL_VECTORS];

// A strip, and the first of its lookaheads that may have something left.
typedef struct {
  fh_gemm_strip *strip;
  fh_gemm_lookahead *ahead;
} progress;

SIMD_INLINE void look_ahead(progress *now) {
  fh_gemm_lookahead *ahead = now->ahead;
  if (ahead == now->strip->ahead + FH_GEMM_AHEAD_COUNT) return;
#pragma GCC unroll 4
  for (int i = 0; i < LINES_PER_LOOKAHEAD; i++) {
    if (ahead->at >= ahead->end) {
      if (ahead->runs_left <= 0) {
        now->ahead++;
        return;
      }
      ahead->runs_left--;
      ahead->end += ahead->run_stride;
      ahead->at = (ahead->end - ahead->run_bytes) & -CACHE_LINE;
    }
    prefetch_l2((const void *)ahead->at);
    ahead->at += CACHE_LINE;
  }
}

SIMD_INLINE void multiply_step(tile_sums sums, const char *a, int64_t a_row, const char *b,
                               int rows, int vectors, word_product *product) {
  vf32 step[PANEL_VECTORS];
#pragma GCC unroll 4
  for (int64_t v = 0; v < vectors; v++) step[v] = vf32_load(b + v * VECTOR_BYTES);
#pragma GCC unroll 6
  for (int row = 0; row < rows; row++) {
    int32_t word;
    memcpy(&word, a + row * a_row, sizeof word);
    const vf32 repeated = (vf32)vi32_splat(word);
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) sums[row][v] = product(repeated, step[v], sums[row][v]);
  }
}

SIMD_INLINE void multiply_segment(tile_sums sums, progress *now, const char *a, const char *b,
                                  int rows, int vectors, word_product *product) {
  const fh_gemm_strip *strip = now->strip;
  const int64_t a_row = strip->a_row, b_step = strip->b_step;
  int64_t left = strip->steps;
  for (; left >= STEPS_PER_LOOKAHEAD; left -= STEPS_PER_LOOKAHEAD) {
    look_ahead(now);
#pragma GCC unroll 8
    for (int i = 0; i < STEPS_PER_LOOKAHEAD; i++, a += FH_GEMM_WORD_BYTES, b += b_step) {
      multiply_step(sums, a, a_row, b, rows, vectors, product);
    }
  }
  for (; left > 0; left--, a += FH_GEMM_WORD_BYTES, b += b_step) {
    multiply_step(sums, a, a_row, b, rows, vectors, product);
  }
}

// Fetches what a shallow tile's own steps will not get to.
SIMD_INLINE void look_further(progress *now, int64_t sums) {
  const fh_gemm_strip *strip = now->strip;
  const int64_t wanted = sums * strip->ahead_per_sum / CACHE_LINE / LINES_PER_LOOKAHEAD;
  for (int64_t i = strip->segments * (strip->steps / STEPS_PER_LOOKAHEAD); i < wanted; i++) {
    look_ahead(now);
  }
}

// Each tile sums from zero and is added to the total afterwards, which keeps long sums accurate.
SIMD_INLINE void multiply_tile(progress *now, const char *b, float *total, int rows, int vectors,
                               word_product *product, sum_joiner *join) {
  const fh_gemm_strip *strip = now->strip;
  const int64_t total_row = strip->sums_row;
  tile_sums sums;
#pragma GCC unroll 6
  for (int row = 0; row < rows; row++) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
      sums[row][v] = vf32_zero();
      prefetch_l2(total + row * total_row + v * VF32_LANES);
    }
  }
  for (int64_t i = 0; i < strip->segments; i++) {
    multiply_segment(sums, now, strip->a + i * strip->a_segment, b + i * strip->b_segment, rows,
                     vectors, product);
  }
  const bool accumulates = strip->accumulates;
#pragma GCC unroll 6
  for (int row = 0; row < rows; row++, total += total_row) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; v++) {
      float *at = total + v * VF32_LANES;
      vf32_store(at, join(at, sums[row][v], accumulates));
    }
  }
}

SIMD_INLINE void multiply_panels(fh_gemm_strip *strip, int rows, word_product *product,
                                 sum_joiner *join) {
  progress now = {strip, strip->ahead};
  const char *b = strip->b;
  for (int64_t column = 0; column < strip->columns; column += PANEL_COLUMNS, b += strip->b_panel) {
    const int64_t left = strip->columns - column;
    float *total = strip->sums + column;
    if (strip->ahead_per_sum > 0) look_further(&now, (int64_t)rows * PANEL_COLUMNS);
    if (left > PANEL_COLUMNS - VF32_LANES) {
      multiply_tile(&now, b, total, rows, PANEL_VECTORS, product, join);
    } else if (PANEL_VECTORS == 2 || left <= VF32_LANES) {
      multiply_tile(&now, b, total, rows, 1, product, join);
    } else if (left <= PANEL_COLUMNS / 2) {
      multiply_tile(&now, b, total, rows, PANEL_VECTORS / 2, product, join);
    } else {
      multiply_tile(&now, b, total, rows, PANEL_VECTORS - 1, product, join);
    }
  }
}

SIMD_INLINE void multiply_and_join(fh_gemm_strip *strip, word_product *product, sum_joiner *join) {
  switch (strip->rows) {
    case 1:
      return multiply_panels(strip, 1, product, join);
    case 2:
      return multiply_panels(strip, 2, product, join);
    case 3:
      return multiply_panels(strip, 3, product, join);
    case 4:
      return multiply_panels(strip, 4, product, join);
    case 5:
      return multiply_panels(strip, 5, product, join);
    default:
      return multiply_panels(strip, FH_GEMM_STRIP_ROWS, product, join);
  }
}

SIMD_INLINE vf32 join_floats(const float *at, vf32 sum, bool accumulates) {
  return accumulates ? vf32_load(at) + sum : sum;
}

SIMD_INLINE vf32 join_integers(const float *at, vf32 sum, bool accumulates) {
  return accumulates ? (vf32)((vu32)vf32_load(at) + (vu32)sum) : sum;
}

SIMD_INLINE void multiply_strip(fh_gemm_strip *strip, word_product *product) {
  multiply_and_join(strip, product, join_floats);
}
