#include "device/cpu/convert/kernels/convert.h"

#include "device/cpu/isa.h"
#include "device/cpu/simd/widening.h"

// ---- One vector of each conversion: VF64_LANES elements if either type has 64 bits, else
// VF32_LANES.

typedef float half_f32 __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef int32_t half_i32 __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef uint32_t half_u32 __attribute__((vector_size(VECTOR_BYTES / 2)));

SIMD_INLINE vf64 f64_from_f32(half_f32 x) { return vf64_load_f32(&x); }
SIMD_INLINE vf64 f64_from_i32(half_i32 x) { return __builtin_convertvector(x, vf64); }
SIMD_INLINE vf64 f64_from_i64(vi64 x) { return __builtin_convertvector(x, vf64); }
SIMD_INLINE vf64 f64_from_u64(vu64 x) { return __builtin_convertvector(x, vf64); }
SIMD_INLINE half_f32 f32_from_f64(vf64 x) { return __builtin_convertvector(x, half_f32); }
SIMD_INLINE half_f32 f32_from_i64(vi64 x) { return __builtin_convertvector(x, half_f32); }
SIMD_INLINE half_f32 f32_from_u64(vu64 x) { return __builtin_convertvector(x, half_f32); }
SIMD_INLINE vi64 i64_from_i32(half_i32 x) { return __builtin_convertvector(x, vi64); }
SIMD_INLINE vi64 i64_from_u32(half_u32 x) { return __builtin_convertvector(x, vi64); }
SIMD_INLINE half_i32 i32_from_i64(vi64 x) { return __builtin_convertvector(x, half_i32); }

SIMD_INLINE vi32 i32_from_bool(vq8 x) { return (vu32_from_q8(x) != 0) & 1; }
SIMD_INLINE vi32 i32_from_i16(vh16 x) { return (vi32)(vu32_from_h16(x) << 16) >> 16; }
SIMD_INLINE vq8 bool_from_i32(vi32 x) { return vq8_from_u32((vu32)(x != 0) & 1); }

SIMD_INLINE vi32 test_f32(vu32 x) { return (vi32)(x << 1); }
SIMD_INLINE half_i32 test_i64(vi64 x) { return i32_from_i64(x | x >> 32); }
SIMD_INLINE half_i32 test_f64(vu64 x) { return test_i64((vi64)(x << 1)); }

// Floats become integers by truncation. Instruction sets disagree outside the integer's range, so
// those lanes are settled here: they saturate, and NaN gives 0.

SIMD_INLINE vi32 i32_from_f32(vf32 x) {
  const vi32 inside = vi32_from_f32(vf32_select(vf32_abs(x) < 0x1p31f, x, vf32_zero()));
  return inside | ((x >= 0x1p31f) & INT32_MAX) | ((x <= -0x1p31f) & INT32_MIN);
}

SIMD_INLINE vf64 zero_unless(vi64 keep, vf64 x) { return (vf64)(keep & (vi64)x); }

SIMD_INLINE half_i32 i32_from_f64(vf64 x) {
  x = vf64_select((vi64)(x > 0x1p31 - 1), vf64_splat(INT32_MAX), zero_unless(~vf64_is_nan(x), x));
  x = vf64_select((vi64)(x < -0x1p31), vf64_splat(INT32_MIN), x);
  return __builtin_convertvector(x, half_i32);
}

SIMD_INLINE vi64 i64_from_f64(vf64 x) {
  const vi64 above = (vi64)(x >= 0x1p63), below = (vi64)(x <= -0x1p63);
  const vi64 inside =
      __builtin_convertvector(zero_unless(~(above | below | vf64_is_nan(x)), x), vi64);
  return inside | (above & INT64_MAX) | (below & INT64_MIN);
}

// Negative values wrap, as they do for the narrower unsigned types.
SIMD_INLINE vi64 u64_from_f64(vf64 x) {
  const vi64 upper_half = (vi64)(x >= 0x1p63);
  return i64_from_f64(x - zero_unless(upper_half, vf64_splat(0x1p63))) | (upper_half & INT64_MIN);
}

SIMD_INLINE vi64 i64_from_f32(half_f32 x) { return i64_from_f64(f64_from_f32(x)); }
SIMD_INLINE vi64 u64_from_f32(half_f32 x) { return u64_from_f64(f64_from_f32(x)); }

// In the given lanes, replaces the lowest `count` bits by one bit above them that says whether any
// was set.
SIMD_INLINE vu64 fold_low_bits(vu64 x, int count, vi64 lanes) {
  const vu64 low = (vu64)lanes & ((UINT64_C(1) << count) - 1);
  return (x | ((x & low) + low)) & ~low;
}

// The results below are exact in the new type, but for FLOAT subnormals, which only BF16 could
// tell from zero: folding more bits first keeps those exact too.
SIMD_INLINE half_f32 odd_from_f64(vf64 x) {
  const vf64 magnitude = (vf64)((vi64)x & INT64_MAX);
  vu64 bits = fold_low_bits((vu64)x, 52 - 23, vi64_splat(-1));
  bits = fold_low_bits(bits, 52 - 12, (vi64)(magnitude < 0x1p-126));
  return f32_from_f64((vf64)bits);
}

SIMD_INLINE vf64 odd_from_i64(vi64 x) {
  const vi64 inexact = (x > (INT64_C(1) << 53)) | (x < -(INT64_C(1) << 53));
  return f64_from_i64((vi64)fold_low_bits((vu64)x, 11, inexact));
}

SIMD_INLINE vf64 odd_from_u64(vu64 x) {
  return f64_from_u64(fold_low_bits(x, 11, (vi64)(x > (UINT64_C(1) << 53))));
}

// The code, less its sign, of the nearest 8-bit float to a magnitude within that format's range.
SIMD_INLINE vi32 fp8_code(vf32 magnitude, int fraction_bits, int bias) {
  const int dropped = 23 - fraction_bits;
  const vu32 bits = (vu32)magnitude;
  const vu32 rounded = bits + ((1u << (dropped - 1)) - 1) + (bits >> dropped & 1);
  const vu32 normal = (rounded - ((uint32_t)(127 - bias) << 23)) >> dropped;
  // Floats just above `anchor` are as far apart as the subnormals, so an addition rounds to them.
  const vf32 anchor = vf32_pow2(vi32_splat(1 - bias + dropped));
  const vu32 subnormal = (vu32)(magnitude + anchor) - (vu32)anchor;
  return vi32_select(magnitude < vf32_pow2(vi32_splat(1 - bias)), (vi32)subnormal, (vi32)normal);
}

// Both formats have a NaN at 0x7f. `limit` is what larger magnitudes become.
SIMD_INLINE vq8 fp8_from_f32(vf32 x, int fraction_bits, int bias, float limit) {
  const vi32 code = fp8_code(vf32_min(vf32_abs(x), vf32_splat(limit)), fraction_bits, bias);
  return vq8_from_u32((vu32)(code | (vf32_is_nan(x) & 0x7f)) | ((vu32)x >> 24 & 0x80));
}

// E4M3FN has no infinity and saturates; 2^16 has the code of E5M2's infinity.
SIMD_INLINE vq8 e4m3_from_f32(vf32 x) { return fp8_from_f32(x, 3, 7, 448.0f); }
SIMD_INLINE vq8 e5m2_from_f32(vf32 x) { return fp8_from_f32(x, 2, 15, 0x1p16f); }

// ---- The loop that they share.

SIMD_INLINE void copy_partial(void *to, const void *from, size_t size, size_t n, bool loading) {
  if (size == 1 && loading) {
    vq8_store(to, vq8_load_partial(from, n));
  } else if (size == 1) {
    vq8_store_partial(to, vq8_load(from), n);
  } else if (size == 2 && loading) {
    vh16_store(to, vh16_load_partial(from, n));
  } else if (size == 2) {
    vh16_store_partial(to, vh16_load(from), n);
  } else if (loading) {
    vf32_store(to, vf32_load_partial(from, n * size / 4));
  } else {
    vf32_store_partial(to, vf32_load(from), n * size / 4);
  }
}

SIMD_INLINE void convert_run(char *to, size_t to_bytes, const char *from, size_t from_bytes,
                             size_t lanes, size_t n, void (*vector)(void *, const void *)) {
#pragma GCC unroll 2
  for (; n >= lanes; n -= lanes, to += to_bytes, from += from_bytes) vector(to, from);
  if (n == 0) return;
  vf32 source, result = {0};
  copy_partial(&source, from, from_bytes / lanes, n, true);
  vector(&result, &source);
  copy_partial(to, &result, to_bytes / lanes, n, false);
}

// Defines `function`_kernel from a function of one `type`, a vector of `lanes` elements.
#define KERNEL(function, type, lanes)                                                             \
  SIMD_INLINE void function##_vector(void *to, const void *from) {                                \
    type x;                                                                                       \
    memcpy(&x, from, sizeof x);                                                                   \
    const __auto_type y = function(x);                                                            \
    memcpy(to, &y, sizeof y);                                                                     \
  }                                                                                               \
  static void function##_kernel(void *to, const void *from, size_t n) {                           \
    convert_run(to, sizeof function((type){0}), from, sizeof(type), lanes, n, function##_vector); \
  }

KERNEL(vf32_from_f16, vh16, VF32_LANES)
KERNEL(vf32_from_bf16, vh16, VF32_LANES)
KERNEL(vf32_from_e4m3, vq8, VF32_LANES)
KERNEL(vf32_from_e5m2, vq8, VF32_LANES)
KERNEL(i32_from_bool, vq8, VF32_LANES)
KERNEL(vi32_from_q8, vq8, VF32_LANES)
KERNEL(vu32_from_q8, vq8, VF32_LANES)
KERNEL(i32_from_i16, vh16, VF32_LANES)
KERNEL(vu32_from_h16, vh16, VF32_LANES)
KERNEL(vf32_to_f16, vf32, VF32_LANES)
KERNEL(vf32_to_bf16, vf32, VF32_LANES)
KERNEL(e4m3_from_f32, vf32, VF32_LANES)
KERNEL(e5m2_from_f32, vf32, VF32_LANES)
KERNEL(bool_from_i32, vi32, VF32_LANES)
KERNEL(vq8_from_u32, vu32, VF32_LANES)
KERNEL(vh16_from_u32, vu32, VF32_LANES)
KERNEL(vf32_from_i32, vi32, VF32_LANES)
KERNEL(i32_from_f32, vf32, VF32_LANES)
KERNEL(test_f32, vu32, VF32_LANES)

KERNEL(f32_from_f64, vf64, VF64_LANES)
KERNEL(f32_from_i64, vi64, VF64_LANES)
KERNEL(f32_from_u64, vu64, VF64_LANES)
KERNEL(f64_from_f32, half_f32, VF64_LANES)
KERNEL(f64_from_i32, half_i32, VF64_LANES)
KERNEL(f64_from_i64, vi64, VF64_LANES)
KERNEL(f64_from_u64, vu64, VF64_LANES)
KERNEL(i32_from_f64, vf64, VF64_LANES)
KERNEL(i32_from_i64, vi64, VF64_LANES)
KERNEL(i64_from_f32, half_f32, VF64_LANES)
KERNEL(i64_from_f64, vf64, VF64_LANES)
KERNEL(i64_from_i32, half_i32, VF64_LANES)
KERNEL(i64_from_u32, half_u32, VF64_LANES)
KERNEL(u64_from_f32, half_f32, VF64_LANES)
KERNEL(u64_from_f64, vf64, VF64_LANES)
KERNEL(test_f64, vu64, VF64_LANES)
KERNEL(test_i64, vi64, VF64_LANES)
KERNEL(odd_from_f64, vf64, VF64_LANES)
KERNEL(odd_from_i64, vi64, VF64_LANES)
KERNEL(odd_from_u64, vu64, VF64_LANES)

const fh_convert_kernels FH_TARGETED(fh_convert) = {
    .widen =
        {
            [ACL_FLOAT16] = vf32_from_f16_kernel,
            [ACL_BF16] = vf32_from_bf16_kernel,
            [ACL_FLOAT8_E4M3FN] = vf32_from_e4m3_kernel,
            [ACL_FLOAT8_E5M2] = vf32_from_e5m2_kernel,
            [ACL_BOOL] = i32_from_bool_kernel,
            [ACL_INT8] = vi32_from_q8_kernel,
            [ACL_UINT8] = vu32_from_q8_kernel,
            [ACL_INT16] = i32_from_i16_kernel,
            [ACL_UINT16] = vu32_from_h16_kernel,
            [ACL_UINT32] = i64_from_u32_kernel,
        },
    .narrow =
        {
            [ACL_FLOAT16] = vf32_to_f16_kernel,
            [ACL_BF16] = vf32_to_bf16_kernel,
            [ACL_FLOAT8_E4M3FN] = e4m3_from_f32_kernel,
            [ACL_FLOAT8_E5M2] = e5m2_from_f32_kernel,
            [ACL_BOOL] = bool_from_i32_kernel,
            [ACL_INT8] = vq8_from_u32_kernel,
            [ACL_UINT8] = vq8_from_u32_kernel,
            [ACL_INT16] = vh16_from_u32_kernel,
            [ACL_UINT16] = vh16_from_u32_kernel,
            [ACL_UINT32] = i32_from_i64_kernel,
        },
    .wide[ACL_FLOAT] =
        {
            [ACL_DOUBLE] = f32_from_f64_kernel,
            [ACL_INT32] = vf32_from_i32_kernel,
            [ACL_INT64] = f32_from_i64_kernel,
            [ACL_UINT64] = f32_from_u64_kernel,
        },
    .wide[ACL_DOUBLE] =
        {
            [ACL_FLOAT] = f64_from_f32_kernel,
            [ACL_INT32] = f64_from_i32_kernel,
            [ACL_INT64] = f64_from_i64_kernel,
            [ACL_UINT64] = f64_from_u64_kernel,
        },
    .wide[ACL_INT32] =
        {
            [ACL_FLOAT] = i32_from_f32_kernel,
            [ACL_DOUBLE] = i32_from_f64_kernel,
            [ACL_INT64] = i32_from_i64_kernel,
            [ACL_UINT64] = i32_from_i64_kernel,
        },
    .wide[ACL_INT64] =
        {
            [ACL_FLOAT] = i64_from_f32_kernel,
            [ACL_DOUBLE] = i64_from_f64_kernel,
            [ACL_INT32] = i64_from_i32_kernel,
        },
    .wide[ACL_UINT64] =
        {
            [ACL_FLOAT] = u64_from_f32_kernel,
            [ACL_DOUBLE] = u64_from_f64_kernel,
            [ACL_INT32] = i64_from_i32_kernel,
        },
    .test =
        {
            [ACL_FLOAT] = test_f32_kernel,
            [ACL_DOUBLE] = test_f64_kernel,
            [ACL_INT64] = test_i64_kernel,
            [ACL_UINT64] = test_i64_kernel,
        },
    .round_to_odd =
        {
            [ACL_DOUBLE] = odd_from_f64_kernel,
            [ACL_INT64] = odd_from_i64_kernel,
            [ACL_UINT64] = odd_from_u64_kernel,
        },
};
