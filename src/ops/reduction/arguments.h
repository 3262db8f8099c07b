// What the operators of this family make of their `dim`, `dims`, `keepDim` and `dtype` arguments.
#pragma once

#include "plan/expect.h"

// An input whose folded axes come last, and an output that has just the others.
typedef struct {
  fh_view input, out;
  int64_t length;  // of each fold
} fh_folding;

// No `dims` means every axis.
bool fh_expect_folding(fh_call *call, const char *name, fh_ints dims, bool keep_dim,
                       const fh_view *self, const fh_view *out, fh_folding *folding);

// For an `out` of the shape of `self`: both, with axis `dim` last. False also if they are empty.
bool fh_rows_along(fh_call *call, int64_t dim, const fh_view *self, const fh_view *out,
                   fh_view *self_rows, fh_view *out_rows);

// `self` as terms of a sum in `dtype`. PyTorch casts them first, which is skipped where it would
// change nothing.
fh_view fh_emit_terms(fh_call *call, const fh_view *self, fh_dtype dtype);

// Where a real result goes in `out`. The client gives the norm or the variance of complex numbers
// their own dtype, and its imaginary parts are then zeroed.
fh_view fh_emit_real_result(fh_call *call, const fh_view *out);
