// The factors that no product multiplies as they are: FP4, HIFLOAT8, and those with a scale for
// each block. They are decoded into temporaries first.
#pragma once

#include "ops/matmul/linear.h"

typedef struct {
  fh_view x, weight;
} fh_factors;

// torch_npu passes some of them as plain bytes.
static inline bool fh_are_mx_scales(const fh_view *scales) {
  return scales && fh_dtype_in(scales->dtype, FH_DT(FLOAT8_E8M0) | FH_DT(UINT8));
}

// Points `linear` at `decoded` where it needs to, and drops the scales that have been applied.
void fh_emit_plain_factors(fh_call *call, fh_linear *linear, fh_factors *decoded);

// Matrices times a floating scale for each block of `rows` by `columns`, in FLOAT. A size of 0
// shares its axis equally among the scales.
fh_view fh_emit_block_scaled(fh_call *call, const fh_view *codes, const fh_view *scales,
                             int64_t rows, int64_t columns);

// Words that each hold eight 4-bit numbers of `dtype` along `axis`, with those as elements.
fh_view fh_emit_nibbles(fh_call *call, const fh_view *words, int axis, fh_dtype dtype);
