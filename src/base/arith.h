// Small integer helpers, and arithmetic that reports overflow.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FH_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// With constant arguments, such a function is C's template.
#define FH_INLINE static inline __attribute__((always_inline))

// For what kernels on a GPU call too.
#ifdef __CUDACC__
#define FH_ANY_DEVICE __host__ __device__ FH_INLINE
#else
#define FH_ANY_DEVICE FH_INLINE
#endif

static inline int64_t fh_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t fh_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t fh_abs(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t fh_ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0); }
static inline int64_t fh_round_up(int64_t a, int64_t step) { return fh_ceil_div(a, step) * step; }

// False when the result does not fit.
static inline bool fh_add_fits(int64_t a, int64_t b, int64_t *sum) {
  return !__builtin_add_overflow(a, b, sum);
}
static inline bool fh_mul_fits(int64_t a, int64_t b, int64_t *product) {
  return !__builtin_mul_overflow(a, b, product);
}
