// The kernels of a floating compute type, named MAP_TABLE. The includer defines what map_common.h
// asks for, and the functions that differ between FLOAT and DOUBLE.
#pragma once

#include "device/cpu/map/kernels/common.h"

// NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
SIMD_INLINE mask is_nan(lanes a) { return (mask)(a != a); }

SIMD_INLINE lanes op_min(lanes a, lanes b) { return pick((mask)(a <= b) | is_nan(a), a, b); }
SIMD_INLINE lanes op_max(lanes a, lanes b) { return pick((mask)(a >= b) | is_nan(a), a, b); }
SIMD_INLINE lanes op_abs(lanes a) { return (lanes)((mask)a & ~(mask)(-(lanes){0})); }
SIMD_INLINE lanes op_div(lanes a, lanes b) { return a / b; }
SIMD_INLINE lanes op_silu(lanes a) { return a * op_sigmoid(a); }

// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel on the left.
SIMD_INLINE lanes op_gelu_tanh(lanes a) {
  const __typeof__(a[0]) linear = 1.5957691216057308, cubic = 1.5957691216057308 * 0.044715;
  return a * op_sigmoid(a * (a * a * cubic + linear));
}

#define FH_MAP_ANY MAP_KERNEL
#define FH_MAP_FLOAT MAP_KERNEL
#define FH_MAP_INTEGER MAP_SKIP
#include "prim/map_ops.def"

const fh_map_kernels MAP_TABLE = {{
#define FH_MAP_ANY MAP_ENTRY
#define FH_MAP_FLOAT MAP_ENTRY
#define FH_MAP_INTEGER MAP_SKIP
#include "prim/map_ops.def"
}};
