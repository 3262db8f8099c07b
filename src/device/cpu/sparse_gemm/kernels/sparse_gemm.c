#include "device/cpu/sparse_gemm/kernels/sparse_gemm.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

enum { WIDEST_BLOCK = 8, TERMS_AHEAD = 4, CACHE_LINE = 64 };

// `vectors` vectors of `n` lanes each, from `column`.
FH_INLINE void sum_block(aclDataType type, const fh_row_sum *sum, int64_t column, int vectors,
                         int64_t n) {
  const char *source = sum->source + column * stored_size(type);
  const int64_t last_term = sum->term_count + sum->terms_beyond - 1;
  lanes totals[WIDEST_BLOCK];
#pragma GCC unroll 8
  for (int v = 0; v < vectors; v++) {
    totals[v] = sum->addend ? lanes_load(type, sum->addend, column + v * n, n) : (lanes){0};
  }
  for (int64_t i = 0; i < sum->term_count; i++) {
    const char *row = source + sum->terms[i].offset;
    const char *ahead = source + sum->terms[fh_min(i + TERMS_AHEAD, last_term)].offset;
    const lanes weight = lanes_splat(type, sum->terms[i].weight);
#pragma GCC unroll 8
    for (int v = 0; v < vectors; v++) {
      const int64_t byte = v * lane_count(type) * stored_size(type);
      if (byte % CACHE_LINE == 0) prefetch_l2(ahead + byte);
      totals[v] = lanes_fma(type, lanes_load(type, row, v * n, n), weight, totals[v]);
    }
  }
#pragma GCC unroll 8
  for (int v = 0; v < vectors; v++) lanes_store(type, sum->out, column + v * n, n, totals[v]);
}

FH_INLINE void sum_rows(aclDataType type, fh_row_sum sum) {
  const int64_t n = lane_count(type);
  int64_t column = 0;
  for (; column + WIDEST_BLOCK * n <= sum.width; column += WIDEST_BLOCK * n) {
    sum_block(type, &sum, column, WIDEST_BLOCK, n);
  }
  for (; column + 2 * n <= sum.width; column += 2 * n) sum_block(type, &sum, column, 2, n);
  for (; column < sum.width; column += n) {
    sum_block(type, &sum, column, 1, fh_min(n, sum.width - column));
  }
}

static void sum_f32(const fh_row_sum *sum) { sum_rows(ACL_FLOAT, *sum); }
static void sum_f64(const fh_row_sum *sum) { sum_rows(ACL_DOUBLE, *sum); }
static void sum_f16(const fh_row_sum *sum) { sum_rows(ACL_FLOAT16, *sum); }
static void sum_bf16(const fh_row_sum *sum) { sum_rows(ACL_BF16, *sum); }

const fh_sparse_gemm_kernel_table FH_TARGETED(fh_sparse_gemm_kernels) = {sum_f32, sum_f64, sum_f16,
                                                                         sum_bf16};
