// Building sparse_gemm steps (prim/sparse_gemm.h): weighted sums of rows that indices choose.
#pragma once

#include "plan/call.h"
#include "prim/sparse_gemm.h"

// The caller has checked the shapes, and that `addend`, `source` and `out` share a real floating
// dtype. They may have any strides and be empty, and the weights may have any real dtype.
typedef struct {
  const fh_view *source, *to;
  const fh_view *addend, *from, *weights;  // optional
  fh_negative_rule negative;
} fh_sparse_terms;

void fh_emit_sparse_gemm(fh_call *call, const fh_view *out, fh_sparse_terms terms);
