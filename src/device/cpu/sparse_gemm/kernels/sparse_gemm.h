// A weighted sum of rows, kept in registers.
#pragma once

#include <stdint.h>

typedef struct {
  int64_t offset;  // of its row in the source, in bytes
  double weight;
} fh_sparse_term;

typedef struct {
  char *out;
  const char *addend;  // may be null, or `out`
  const char *source;
  const fh_sparse_term *terms;
  int64_t term_count, width;
  int64_t terms_beyond;  // that belong to later rows, and may be read to prefetch for those
} fh_row_sum;

typedef void fh_row_sum_kernel(const fh_row_sum *sum);

typedef struct {
  fh_row_sum_kernel *f32, *f64, *f16, *bf16;
} fh_sparse_gemm_kernel_table;
