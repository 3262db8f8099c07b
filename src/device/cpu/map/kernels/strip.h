// The loop around each of a map's functions.
#pragma once

#include "device/cpu/isa.h"
#include "device/cpu/map/kernels/map.h"
#include "device/cpu/simd/simd.h"

// The tail runs the same vector body as the rest. Loads that `op` does not use compile to nothing.
SIMD_INLINE void map_strip(char *out, size_t bytes, const fh_strip in[3],
                           vf32 (*op)(vf32, vf32, vf32)) {
  const char *a = in[0].data, *b = in[1].data, *c = in[2].data;
  const size_t a_step = in[0].uniform ? 0 : VECTOR_BYTES;
  const size_t b_step = in[1].uniform ? 0 : VECTOR_BYTES;
  const size_t c_step = in[2].uniform ? 0 : VECTOR_BYTES;
  for (; bytes >= VECTOR_BYTES; bytes -= VECTOR_BYTES) {
    vf32_store(out, op(vf32_load(a), vf32_load(b), vf32_load(c)));
    out += VECTOR_BYTES, a += a_step, b += b_step, c += c_step;
  }
  if (bytes == 0) return;
  const size_t words = bytes / 4;
  const vf32 tail =
      op(vf32_load_partial(a, words), vf32_load_partial(b, words), vf32_load_partial(c, words));
  vf32_store_partial(out, tail, words);
}
