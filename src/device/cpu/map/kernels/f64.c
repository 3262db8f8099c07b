#include "device/cpu/isa.h"
#include "device/cpu/simd/libm.h"
#include "device/cpu/simd/math.h"

typedef vf64 lanes;
typedef vi64 mask;
typedef vf64 wrapping;

SIMD_INLINE lanes op_mul_add(lanes a, lanes b, lanes c) { return vf64_fma(a, b, c); }
SIMD_INLINE lanes op_pow(lanes a, lanes b) { return vf64_power(a, b); }
SIMD_INLINE lanes op_sqrt(lanes a) { return vf64_sqrt(a); }
SIMD_INLINE lanes op_exp(lanes a) { return vf64_exp(a); }
SIMD_INLINE lanes op_expm1(lanes a) { return vf64_expm1(a); }
SIMD_INLINE lanes op_log(lanes a) { return vf64_log(a); }
SIMD_INLINE lanes op_log1p(lanes a) { return vf64_log1p(a); }
SIMD_INLINE lanes op_sin(lanes a) { return vf64_sin(a); }
SIMD_INLINE lanes op_cos(lanes a) { return vf64_cos(a); }
SIMD_INLINE lanes op_tanh(lanes a) { return vf64_tanh(a); }
SIMD_INLINE lanes op_sigmoid(lanes a) { return 1.0 / (1.0 + vf64_exp(-a)); }
SIMD_INLINE lanes op_gelu(lanes a) { return a * 0.5 * vf64_erfc(a * -0.70710678118654752); }

#define MAP_TABLE FH_TARGETED(fh_map_f64)
#include "device/cpu/map/kernels/float.h"
