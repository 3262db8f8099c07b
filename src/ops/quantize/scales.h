// Quantising with scales that the data decides.
#pragma once

#include "ops/quantize/codes.h"

// largest = max(abs(x)) over the axes beyond its rank, or 0 if they are empty.
void fh_emit_largest(fh_call *call, const fh_view *largest, const fh_view *x);

typedef struct {
  const fh_view *scale;   // a value for each row
  const fh_view *offset;  // the same, or null for a symmetric range
  int rank;               // of the leading axes, which count the rows
  bool is_inverse;        // the scale takes x to the codes, instead of the codes back to x
} fh_row_scales;

// Fits the range of each row to that of the format. `x` has the shape of q's codes.
void fh_emit_dynamic_codes(fh_call *call, const fh_quantised *q, const fh_view *x,
                           fh_row_scales rows);

// The same with a symmetric scale for each vector along the last axis, and then the packing.
void fh_emit_per_token(fh_call *call, const fh_quantised *q, const fh_view *x,
                       const fh_view *scale);
