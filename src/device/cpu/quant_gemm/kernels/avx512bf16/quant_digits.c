// Quantised dot products by VNNI.
#include "device/cpu/quant_gemm/kernels/quant_digits.h"

#include "device/cpu/isa.h"

// The vectors advance together, because each is one long chain of dependent instructions.
SIMD_INLINE void multiply_biased(const chunk *c, vi32 *w, int count, fh_dtype dtype) {
  __m512i sums[COLUMNS] = {0};
#pragma GCC unroll 3
  for (int digit = 0; digit < DIGITS; digit++) {
#pragma GCC unroll 2
    for (int part = 0; part < parts_of(dtype); part++) {
#pragma GCC unroll 4
      for (int j = 0; j < count; j++) {
        if (digit > 0 && part == 0) sums[j] = _mm512_slli_epi32(sums[j], 8);
        sums[j] = _mm512_dpbusd_epi32(sums[j], (__m512i)with_bias(w[j], part, dtype),
                                      (__m512i)c->digits[part][digit]);
        __asm__ volatile("" : "+v"(sums[j]));  // or GCC would finish one chain before the next
      }
    }
  }
#pragma GCC unroll 4
  for (int j = 0; j < count; j++) w[j] = (vi32)sums[j];
}

static bool split(void *digits, const float *x, int64_t depth, int64_t group_size,
                  fh_dtype weights) {
  return weights == ACL_INT8 ? split_row(digits, x, depth, group_size, ACL_INT8)
                             : split_row(digits, x, depth, group_size, ACL_INT4);
}

static void dots(const fh_quant_dots *job, const void *digits) {
  if (job->dots.w.dtype == ACL_INT8) {
    multiply_row(job, digits, ACL_INT8);
  } else {
    multiply_row(job, digits, ACL_INT4);
  }
}

const fh_digit_kernel_table FH_TARGETED(fh_digit_kernels) = {split, dots, .takes_int8 = true};
