// factor: one of LAPACK's jobs, on each matrix of a batch.
//
// Matrices are [batch, rows, columns], and each is dense and column-major. They are FLOAT, DOUBLE,
// COMPLEX64 or COMPLEX128, all alike, and not empty. Below, A is m x n and k is the lesser.
#pragma once

#include "base/arith.h"
#include "prim/step.h"

typedef enum {
  FH_FACTOR_LU,        // getrf. VALUES gets the pivots, as INT32 counted from 1
  FH_FACTOR_INVERT,    // getrf and getri, with VALUES as for LU
  FH_FACTOR_CHOLESKY,  // potrf, which leaves the other triangle as it was
  FH_FACTOR_QR,        // geqrf. VALUES gets the reflectors' scales
  FH_FACTOR_FORM_Q,    // orgqr, from as many reflectors as VALUES has
  FH_FACTOR_SVD,       // gesdd, of real matrices: VALUES, and U and V^T if LEFT and RIGHT are given
  FH_FACTOR_SUBSTITUTE,  // trsm: RIGHT becomes the X of A X = RIGHT, where A is triangular
} fh_factor_job;

enum {
  FH_FACTOR_A,       // overwritten, but for a substitution
  FH_FACTOR_VALUES,  // dense [batch, k]
  FH_FACTOR_LEFT,
  FH_FACTOR_RIGHT,
  FH_FACTOR_STATUS,     // dense INT32 [batch]: LAPACK's `info`, which is 0 for success
  FH_FACTOR_WORKSPACE,  // dense [lanes, fh_factor_work] of A's dtype; a lane serves one at a time
  FH_FACTOR_OPERANDS,
};

typedef struct {
  fh_factor_job job;
  bool upper, unit_diagonal;
} fh_factor_params;

// The elements that gesdd's integers take, at the end of a lane.
static inline int64_t fh_factor_integer_work(int64_t m, int64_t n) { return 8 * fh_min(m, n); }

// Enough for LAPACK's blocked algorithms, whose blocks are at most 64 wide.
static inline int64_t fh_factor_work(fh_factor_job job, int64_t m, int64_t n) {
  const int64_t k = fh_min(m, n), block = fh_min(k, 64);
  const int64_t blocked = (block + 8) * (m + n) + fh_factor_integer_work(m, n);
  return job == FH_FACTOR_SVD ? blocked + 4 * k * k : blocked;
}
