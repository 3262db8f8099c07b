// Matrix products of any dtypes, for operators.
#pragma once

#include "plan/gemm.h"

// out = alpha * (a @ b) + beta * addend, with the shapes of fh_gemm. Integers wrap.
typedef struct {
  const fh_view *out, *a, *b, *addend;  // the last is optional
  const fh_number *alpha, *beta;        // null for 1
  bool reduces;
  bool may_round;
} fh_product;

// Refuses an `out` that cannot hold the result.
void fh_emit_product(fh_call *call, const fh_product *product);
