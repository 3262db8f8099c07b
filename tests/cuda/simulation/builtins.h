// What NVRTC gives a kernel without any header. The host's own headers would take longer to compile
// than all the rest.
#pragma once

#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ inline  // so that what is not used is not compiled
#define memcpy __builtin_memcpy

static struct { unsigned x; } gridDim, blockDim, blockIdx, threadIdx;

inline unsigned long long __umul64hi(__uint128_t a, unsigned long long b) { return a * b >> 64; }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }

#define UNARY(name)                                             \
  inline float name(float a) { return __builtin_##name##f(a); } \
  inline double name(double a) { return __builtin_##name(a); }
#define BINARY(name)                                                        \
  inline float name(float a, float b) { return __builtin_##name##f(a, b); } \
  inline double name(double a, double b) { return __builtin_##name(a, b); }

// clang-format off
UNARY(fabs) UNARY(rint) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(sqrt) UNARY(cbrt)
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(tanh)
UNARY(erf) UNARY(erfc) UNARY(lgamma)
BINARY(copysign) BINARY(fmod) BINARY(pow) BINARY(hypot) BINARY(atan2) BINARY(nextafter)
    // clang-format on
    inline float fma(float a, float b, float c) {
  return __builtin_fmaf(a, b, c);
}
inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }

// Last thread first, as in grid.h.
template <class Arguments>
void run_grid(void (*kernel)(Arguments), const void *given, unsigned blocks, unsigned threads) {
  gridDim.x = blocks;
  blockDim.x = threads;
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
    for (threadIdx.x = threads; threadIdx.x-- > 0;) kernel(*static_cast<const Arguments *>(given));
  }
}

template <class Arguments>
constexpr unsigned long size_of_arguments(void (*)(Arguments)) {
  return sizeof(Arguments);
}
