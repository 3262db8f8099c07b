// The OCP Microscaling (MX) formats: FP8 or FP4 numbers, and a power of two for each block of them.
#pragma once

#include "ops/quantize/codes.h"

enum { FH_MX_BLOCK = 32 };

typedef struct {
  const fh_view *y;
  fh_dtype dtype;  // that the caller says `y` has
  fh_rounding rounding;
  // Has the shape of `y` with pairs of blocks on `axis`, and a last axis for the two of a pair.
  const fh_view *scales;
  int64_t axis, block_size;
} fh_mx_tensor;

// `x` has rank 1 to 7.
void fh_emit_microscaled(fh_call *call, const fh_view *x, fh_mx_tensor out);
