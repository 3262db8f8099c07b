// Transposes with a short side. Dealing n cards into two piles halves each one's place modulo
// n - 1, so that log2(length) deals make strands of that length alternate, however many there are.
// As many riffles undo it.
#pragma once

#include "device/cpu/copy/kernels/copy.h"
#include "device/cpu/copy/kernels/runs.h"
#include "device/cpu/simd/pairs.h"

// With two vectors of each strand, a pile is whole vectors.
enum { STRAND = 2 * VF32_LANES };
_Static_assert((int)STRAND <= FH_SHORTEST_STRAND, "a plane has a whole block");

FH_INLINE void deal(vf32 *to, const vf32 *from, int64_t strands) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < strands; i++) {
    to[i] = vf32_evens(from[2 * i], from[2 * i + 1]);
    to[strands + i] = vf32_odds(from[2 * i], from[2 * i + 1]);
  }
}

FH_INLINE void riffle(vf32 *to, const vf32 *from, int64_t strands) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < strands; i++) {
    vf32 pair[] = {from[i], from[strands + i]};
    vf32_interleave(pair);
    to[2 * i] = pair[0], to[2 * i + 1] = pair[1];
  }
}

// The pitches lead from a strand's worth of elements to the next.
FH_INLINE void shuffle_block(bool weaves, char *to, int64_t to_pitch, const char *from,
                             int64_t from_pitch, int64_t strands, int width) {
  vf32 decks[2][2 * FH_MOST_STRANDS];
#pragma GCC unroll 4
  for (int64_t i = 0; i < strands; i++) {
    decks[0][2 * i] = load_lanes(from + i * from_pitch, width);
    decks[0][2 * i + 1] = load_lanes(from + i * from_pitch + VF32_LANES * width, width);
  }
  const int rounds = __builtin_ctz(STRAND);
#pragma GCC unroll 5
  for (int round = 0; round < rounds; round++) {
    (weaves ? deal : riffle)(decks[(round + 1) % 2], decks[round % 2], strands);
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < strands; i++) {
    store_lanes(to + i * to_pitch, decks[rounds % 2][2 * i], width);
    store_lanes(to + i * to_pitch + VF32_LANES * width, decks[rounds % 2][2 * i + 1], width);
  }
}

// The last block overlaps its neighbour.
FH_INLINE void shuffle_of(bool weaves, char *to, const char *from, fh_plane plane,
                          int64_t strands) {
  const int64_t length = weaves ? plane.rows : plane.columns, width = plane.bytes;
  for (int64_t next = 0; next < length; next += STRAND) {
    const int64_t at = fh_min(next, length - STRAND) * width;
    shuffle_block(weaves, to + (weaves ? at * strands : at), weaves ? STRAND * width : plane.to_row,
                  from + (weaves ? at : at * strands), weaves ? plane.from_column : STRAND * width,
                  strands, (int)width);
  }
}

// The commonest numbers of strands stay in registers.
FH_INLINE void shuffle(bool weaves, char *to, const char *from, const fh_plane *plane) {
  const int64_t strands = weaves ? plane->columns : plane->rows;
  if (strands == 2) return shuffle_of(weaves, to, from, *plane, 2);
  if (strands == 3) return shuffle_of(weaves, to, from, *plane, 3);
  if (strands == 4) return shuffle_of(weaves, to, from, *plane, 4);
  shuffle_of(weaves, to, from, *plane, strands);
}

static void weave(char *to, const char *from, const fh_plane *plane) {
  shuffle(true, to, from, plane);
}

static void unweave(char *to, const char *from, const fh_plane *plane) {
  shuffle(false, to, from, plane);
}
