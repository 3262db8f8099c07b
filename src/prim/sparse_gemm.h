// sparse_gemm: the product of a sparse matrix, given as a list of terms, and a dense one.
//
//   out[b..., r, :] = addend[b..., r, :] + the sum, over the terms i that have to[i] = r,
//                                          of weights[i] * source[b..., from[i], :]
//
// Each sum starts from the addend, takes its terms in order in FP32 (FP64 for DOUBLE), and is
// rounded once. A bad index is FH_FAULT_INDEX, and then nothing is written.
#pragma once

#include "prim/step.h"

// The first three have one real floating dtype, are not empty, and have contiguous rows.
enum {
  FH_SPARSE_OUT,        // [b..., rows, width]
  FH_SPARSE_ADDEND,     // optional: the shape of `out`, and perhaps the very same view
  FH_SPARSE_SOURCE,     // [b..., any, width]
  FH_SPARSE_TO,         // [terms], not empty; INT32 or INT64
  FH_SPARSE_FROM,       // optional: the same; without it, from[i] = i
  FH_SPARSE_WEIGHTS,    // optional: [terms]; FLOAT, or DOUBLE with a DOUBLE source
  FH_SPARSE_WORKSPACE,  // dense INT64, of fh_sparse_workspace_words
  FH_SPARSE_OPERANDS,
};

// What a negative entry of `to` means.
typedef enum { FH_NEGATIVE_IS_BAD, FH_NEGATIVE_WRAPS, FH_NEGATIVE_DROPS_TERM } fh_negative_rule;

typedef struct {
  fh_negative_rule negative;
} fh_sparse_gemm;

static inline int64_t fh_sparse_workspace_words(int64_t rows, int64_t terms) {
  return rows + 2 + 2 * terms;
}

void fh_sparse_gemm_footprint(const fh_step *step, int operand, char *const *bases,
                              fh_view_visitor *visit, void *context);
