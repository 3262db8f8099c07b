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
  bool rounds_up;  // a scale, so that nothing saturates
  // If not null, the ends of groups along `axis`, each of which begins a new pair of blocks.
  const fh_view *group_ends;
  double least;  // that a block's largest number counts as
} fh_mx_tensor;

// `x` has rank 1 to 7.
void fh_emit_microscaled(fh_call *call, const fh_view *x, fh_mx_tensor out);

// Along the last axis, and along the one before it, where any groups lie.
void fh_emit_dual_microscaled(fh_call *call, const fh_view *x, fh_mx_tensor across,
                              const fh_view *y_down, const fh_view *scales_down);

// out = numbers * scales, for each block along `axis`. The scales may be in pairs or not.
void fh_emit_from_microscaled(fh_call *call, const fh_view *out, const fh_view *numbers,
                              const fh_view *scales, int64_t axis);
