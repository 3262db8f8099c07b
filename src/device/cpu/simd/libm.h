// The long tail of maths functions: SLEEF's vector versions where the build found that library,
// otherwise the C library's, lane by lane.
#pragma once

#include <math.h>

#include "device/cpu/simd/simd.h"

// `ulp` is SLEEF's name for the error bound: u10 is 1.0 ULP.
#if defined(FH_HAVE_SLEEF) && defined(FH_TARGET_AVX512)
#define SLEEF_F32(name, ulp) Sleef_##name##f16_##ulp##avx512f
#define SLEEF_F64(name, ulp) Sleef_##name##d8_##ulp##avx512f
#elif defined(FH_HAVE_SLEEF) && defined(FH_TARGET_AVX2)
#define SLEEF_F32(name, ulp) Sleef_##name##f8_##ulp##avx2
#define SLEEF_F64(name, ulp) Sleef_##name##d4_##ulp##avx2
#elif defined(FH_HAVE_SLEEF) && defined(FH_TARGET_NEON)
#define SLEEF_F32(name, ulp) Sleef_##name##f4_##ulp##advsimd
#define SLEEF_F64(name, ulp) Sleef_##name##d2_##ulp##advsimd
#endif

#ifdef SLEEF_F32

#include <sleef.h>

#define VF32_LIBM1(name, ulp, x) SLEEF_F32(name, ulp)(x)
#define VF64_LIBM1(name, ulp, x) SLEEF_F64(name, ulp)(x)
#define VF32_LIBM2(name, ulp, x, y) SLEEF_F32(name, ulp)(x, y)
#define VF64_LIBM2(name, ulp, x, y) SLEEF_F64(name, ulp)(x, y)

#else

SIMD_INLINE vf32 vf32_each1(float (*f)(float), vf32 x) {
  for (int i = 0; i < VF32_LANES; i++) x[i] = f(x[i]);
  return x;
}
SIMD_INLINE vf64 vf64_each1(double (*f)(double), vf64 x) {
  for (int i = 0; i < VF64_LANES; i++) x[i] = f(x[i]);
  return x;
}
SIMD_INLINE vf32 vf32_each2(float (*f)(float, float), vf32 x, vf32 y) {
  for (int i = 0; i < VF32_LANES; i++) x[i] = f(x[i], y[i]);
  return x;
}
SIMD_INLINE vf64 vf64_each2(double (*f)(double, double), vf64 x, vf64 y) {
  for (int i = 0; i < VF64_LANES; i++) x[i] = f(x[i], y[i]);
  return x;
}

#define VF32_LIBM1(name, ulp, x) vf32_each1(name##f, x)
#define VF64_LIBM1(name, ulp, x) vf64_each1(name, x)
#define VF32_LIBM2(name, ulp, x, y) vf32_each2(name##f, x, y)
#define VF64_LIBM2(name, ulp, x, y) vf64_each2(name, x, y)

#endif
