// Quantised dot products by vpmaddubsw. Its 16-bit sums have room for INT4 weights, but not INT8.
#include "device/cpu/quant_gemm/kernels/quant_digits.h"

#include "device/cpu/isa.h"

// The sum of each lane's eight products with one digit, times `place`.
SIMD_INLINE vu32 multiply_digit(const chunk *c, vi32 w, int digit, int16_t place) {
  const __m256i low =
      _mm256_maddubs_epi16((__m256i)with_bias(w, 0, ACL_INT4), (__m256i)c->digits[0][digit]);
  const __m256i high =
      _mm256_maddubs_epi16((__m256i)with_bias(w, 1, ACL_INT4), (__m256i)c->digits[1][digit]);
  return (vu32)_mm256_madd_epi16(_mm256_add_epi16(low, high), _mm256_set1_epi16(place));
}

SIMD_INLINE void multiply_biased(const chunk *c, vi32 *w, int count, fh_dtype dtype) {
  (void)dtype;
#pragma GCC unroll 4
  for (int j = 0; j < count; j++) {
    w[j] = (vi32)((multiply_digit(c, w[j], 0, 256) << 8) + multiply_digit(c, w[j], 1, 256) +
                  multiply_digit(c, w[j], 2, 1));
  }
}

static bool split(void *digits, const float *x, int64_t depth, int64_t group_size,
                  fh_dtype weights) {
  (void)weights;
  return split_row(digits, x, depth, group_size, ACL_INT4);
}

static void dots(const fh_quant_dots *job, const void *digits) {
  multiply_row(job, digits, ACL_INT4);
}

const fh_digit_kernel_table FH_TARGETED(fh_digit_kernels) = {split, dots, .takes_int8 = false};
