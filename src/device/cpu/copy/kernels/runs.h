// Moving one run of contiguous bytes: what the copy, gather and scatter kernels are built from.
#pragma once

#include "base/arith.h"
#include "device/cpu/simd/simd.h"

enum { CACHE_LINE = 64, MIN_STREAMED_RUN = 4 * CACHE_LINE };

FH_INLINE void move_vector(char *to, const char *from) { vf32_store(to, vf32_load(from)); }

// Moves from `piece` to twice as many bytes.
FH_INLINE void move_ends(char *to, const char *from, int64_t bytes, int piece) {
  char head[32], tail[32];
  memcpy(head, from, piece);
  memcpy(tail, from + bytes - piece, piece);
  memcpy(to, head, piece);
  memcpy(to + bytes - piece, tail, piece);
}

// With constant `bytes` this is one load and one store. Otherwise the last move overlaps the one
// before it, so there is no tail loop.
FH_INLINE void move_run(char *to, const char *from, int64_t bytes) {
  if (bytes >= VECTOR_BYTES) {
    for (int64_t i = 0; i < bytes - VECTOR_BYTES; i += VECTOR_BYTES) move_vector(to + i, from + i);
    move_vector(to + bytes - VECTOR_BYTES, from + bytes - VECTOR_BYTES);
  } else if (bytes >= 32) {
    move_ends(to, from, bytes, 32);
  } else if (bytes >= 16) {
    move_ends(to, from, bytes, 16);
  } else if (bytes >= 8) {
    move_ends(to, from, bytes, 8);
  } else if (bytes >= 4) {
    move_ends(to, from, bytes, 4);
  } else if (bytes >= 2) {
    move_ends(to, from, bytes, 2);
  } else if (bytes == 1) {
    *to = *from;
  }
}

// Streams the whole cache lines of a run of at least MIN_STREAMED_RUN bytes. The ends are stored
// normally and never overlap those lines, which would pull them into the cache after all.
FH_INLINE void stream_run(char *to, const char *from, int64_t bytes) {
  const int64_t head = (int64_t)(-(uintptr_t)to % CACHE_LINE);
  const int64_t tail = head + ((bytes - head) & -CACHE_LINE);
  move_run(to, from, head);
  for (int64_t i = head; i < tail; i += VECTOR_BYTES) vf32_stream(to + i, vf32_load(from + i));
  move_run(to + tail, from + tail, bytes - tail);
}

// Narrow elements ride in 32-bit lanes, so that one shuffle serves widths of 1, 2 and 4 bytes.
FH_INLINE vf32 load_lanes(const char *from, int width) {
  if (width == 1) return (vf32)vu32_from_q8(vq8_load(from));
  return width == 2 ? (vf32)vu32_from_h16(vh16_load(from)) : vf32_load(from);
}

FH_INLINE void store_lanes(char *to, vf32 lanes, int width) {
  if (width == 1) vq8_store(to, vq8_from_u32((vu32)lanes));
  if (width == 2) vh16_store(to, vh16_from_u32((vu32)lanes));
  if (width == 4) vf32_store(to, lanes);
}
