#include "device/cpu/isa.h"
#include "device/cpu/simd/libm.h"
#include "device/cpu/simd/math.h"

typedef vf32 lanes;
typedef vi32 mask;
typedef vf32 wrapping;

SIMD_INLINE lanes op_mul_add(lanes a, lanes b, lanes c) { return vf32_fma(a, b, c); }
SIMD_INLINE lanes op_pow(lanes a, lanes b) { return vf32_power(a, b); }
SIMD_INLINE lanes op_sqrt(lanes a) { return vf32_sqrt(a); }
SIMD_INLINE lanes op_exp(lanes a) { return vf32_exp(a); }
SIMD_INLINE lanes op_expm1(lanes a) { return vf32_expm1(a); }
SIMD_INLINE lanes op_log(lanes a) { return vf32_log(a); }
SIMD_INLINE lanes op_log1p(lanes a) { return vf32_log1p(a); }
SIMD_INLINE lanes op_sin(lanes a) { return vf32_sin(a); }
SIMD_INLINE lanes op_cos(lanes a) { return vf32_cos(a); }
SIMD_INLINE lanes op_tanh(lanes a) { return vf32_tanh(a); }
SIMD_INLINE lanes op_sigmoid(lanes a) { return vf32_sigmoid(a); }
SIMD_INLINE lanes op_gelu(lanes a) { return a * vf32_normal_cdf(a); }

#define MAP_TABLE FH_TARGETED(fh_map_f32)
#include "device/cpu/map/kernels/float.h"
