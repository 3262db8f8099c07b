// Matrix products, for operators.
#pragma once

#include "plan/call.h"
#include "prim/gemm.h"

// The formula and dtypes of prim/gemm.h or prim/int_gemm.h, before broadcasting. The caller has
// checked the shapes: `a` is [..., M, K], `b` is [..., K, N], and their leading axes broadcast to
// those of `out`.
typedef struct {
  const fh_view *out, *a, *b;
  // Optional, and each broadcasts to `out`: a row scale is [..., M, 1], a column scale [..., 1, N].
  const fh_view *addend, *row_scale, *column_scale;
  // Whether `a` is [..., R, M, K] and `b` is [..., R, K, N], summed over R. One R may be 1.
  bool reduces;
  // A zero means that the term's operands are not read. So a plain product needs `.alpha = 1`.
  float alpha, beta;
  bool may_round;
} fh_gemm;

// Takes any operand empty: an empty `out` adds no step, and an empty sum gives beta * addend.
void fh_emit_gemm(fh_call *call, const fh_gemm *gemm);
