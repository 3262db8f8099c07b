// What the four compute types share: the strip loop, and the functions that C's operators spell
// alike for all of them. The includer first defines three vector types:
//
//   lanes      the compute type
//   mask       signed integers of the same width
//   wrapping   a type in which arithmetic on lanes cannot overflow: unsigned, for the integers
#pragma once

#include "device/cpu/map/kernels/map.h"
#include "device/cpu/simd/simd.h"

SIMD_INLINE lanes pick(mask m, lanes a, lanes b) { return (lanes)((m & (mask)a) | (~m & (mask)b)); }
SIMD_INLINE lanes truth(mask m) { return (lanes)(m & (mask)((lanes){0} + 1)); }

SIMD_INLINE lanes op_add(lanes a, lanes b) { return (lanes)((wrapping)a + (wrapping)b); }
SIMD_INLINE lanes op_sub(lanes a, lanes b) { return (lanes)((wrapping)a - (wrapping)b); }
SIMD_INLINE lanes op_mul(lanes a, lanes b) { return (lanes)((wrapping)a * (wrapping)b); }
SIMD_INLINE lanes op_neg(lanes a) { return (lanes)(-(wrapping)a); }
SIMD_INLINE lanes op_eq(lanes a, lanes b) { return truth((mask)(a == b)); }
SIMD_INLINE lanes op_ne(lanes a, lanes b) { return truth((mask)(a != b)); }
SIMD_INLINE lanes op_lt(lanes a, lanes b) { return truth((mask)(a < b)); }
SIMD_INLINE lanes op_le(lanes a, lanes b) { return truth((mask)(a <= b)); }
SIMD_INLINE lanes op_sign(lanes a) { return truth((mask)(a > 0)) - truth((mask)(a < 0)); }
SIMD_INLINE lanes op_select(lanes a, lanes b, lanes c) { return pick((mask)(a != 0), b, c); }

// The tail runs the same vector body as the rest. Loads that `op` does not use compile to nothing.
SIMD_INLINE void map_strip(char *out, size_t bytes, const fh_strip *first, const fh_strip *second,
                           const fh_strip *third, lanes (*op)(lanes, lanes, lanes)) {
  const char *a = first->data, *b = second->data, *c = third->data;
  const size_t a_step = first->uniform ? 0 : VECTOR_BYTES;
  const size_t b_step = second->uniform ? 0 : VECTOR_BYTES;
  const size_t c_step = third->uniform ? 0 : VECTOR_BYTES;
  for (; bytes >= VECTOR_BYTES; bytes -= VECTOR_BYTES) {
    vf32_store(out, (vf32)op((lanes)vf32_load(a), (lanes)vf32_load(b), (lanes)vf32_load(c)));
    out += VECTOR_BYTES, a += a_step, b += b_step, c += c_step;
  }
  if (bytes == 0) return;
  const size_t words = bytes / 4;
  const lanes tail = op((lanes)vf32_load_partial(a, words), (lanes)vf32_load_partial(b, words),
                        (lanes)vf32_load_partial(c, words));
  vf32_store_partial(out, (vf32)tail, words);
}

// For map_ops.def: MAP_KERNEL wraps op_<name> as a kernel, and MAP_ENTRY lists it in a table.
#define MAP_ARGUMENTS_1 a
#define MAP_ARGUMENTS_2 a, b
#define MAP_ARGUMENTS_3 a, b, c
#define MAP_KERNEL(id, name, arity)                                                        \
  SIMD_INLINE lanes name##_lanes(lanes a, lanes b, lanes c) {                              \
    (void)b, (void)c;                                                                      \
    return op_##name(MAP_ARGUMENTS_##arity);                                               \
  }                                                                                        \
  static void name##_kernel(char *out, size_t bytes, const fh_strip *a, const fh_strip *b, \
                            const fh_strip *c) {                                           \
    map_strip(out, bytes, a, b, c, name##_lanes);                                          \
  }
#define MAP_ENTRY(id, name, arity) [FH_MAP_##id] = name##_kernel,
#define MAP_SKIP(id, name, arity)
