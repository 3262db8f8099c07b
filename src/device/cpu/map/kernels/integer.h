// The kernels of an integer compute type, named MAP_TABLE. The includer defines what map_common.h
// asks for.
#pragma once

#include "device/cpu/map/kernels/common.h"

SIMD_INLINE lanes op_min(lanes a, lanes b) { return pick((mask)(a <= b), a, b); }
SIMD_INLINE lanes op_max(lanes a, lanes b) { return pick((mask)(a >= b), a, b); }
SIMD_INLINE lanes op_abs(lanes a) { return pick((mask)(a < 0), op_neg(a), a); }
SIMD_INLINE lanes op_mul_add(lanes a, lanes b, lanes c) { return op_add(op_mul(a, b), c); }
SIMD_INLINE lanes op_bit_and(lanes a, lanes b) { return a & b; }

// By repeated squaring. Only 1 and -1 have a negative power that does not truncate to zero, and
// for them the exponent's parity is all that matters.
SIMD_INLINE lanes op_pow(lanes a, lanes b) {
  const mask negative = (mask)(b < 0);
  lanes result = truth(~negative | (mask)(a == 1) | (mask)(a == -1));
  for (b = pick(negative, b & 1, b); vi32_any((vi32)(b != 0)); b >>= 1) {
    result = op_select(b & 1, op_mul(result, a), result);
    a = op_mul(a, a);
  }
  return result;
}

#define FH_MAP_ANY MAP_KERNEL
#define FH_MAP_FLOAT MAP_SKIP
#define FH_MAP_INTEGER MAP_KERNEL
#include "prim/map_ops.def"

const fh_map_kernels MAP_TABLE = {{
#define FH_MAP_ANY MAP_ENTRY
#define FH_MAP_FLOAT MAP_SKIP
#define FH_MAP_INTEGER MAP_ENTRY
#include "prim/map_ops.def"
}};
