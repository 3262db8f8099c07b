// Quantised tensors: their formats, and the steps that write and read them.
#pragma once

#include "plan/call.h"

#define FH_FP4S (FH_DT(FLOAT4_E2M1) | FH_DT(FLOAT4_E1M2))

// In the order of the schemas' `choice rint|round|floor|ceil|trunc`. The first two take a tie to
// the even neighbour or, in HIFLOAT8, away from zero.
typedef enum { FH_RINT, FH_ROUND, FH_FLOOR, FH_CEIL, FH_TRUNC } fh_rounding;

typedef struct {
  fh_dtype dtype;
  int fraction_bits;  // 0 for an integer format
  double lowest, highest;
} fh_format;

// A quantised tensor. A plan writes `codes`, in any number of parts, and then packs them.
typedef struct {
  fh_format format;
  fh_rounding rounding;
  fh_view codes;   // an element for each number: the tensor itself, unless that is packed
  fh_view packed;  // for a format of 4 bits, the tensor as words that hold 2 or 8 codes each
} fh_quantised;

// `y` holds a number for each element of `x`. An INT32 `y` holds eight INT4s in each element.
bool fh_expect_quantised(fh_call *call, const fh_view *y, const fh_view *x, fh_rounding rounding,
                         fh_quantised *q);

// The same, where `y` holds numbers of `format`. Either INT32 or INT8 may hold INT4s.
bool fh_expect_quantised_as(fh_call *call, const fh_view *y, fh_dtype format, const fh_view *x,
                            fh_rounding rounding, fh_quantised *q);

// x * scale + offset or, if it `divides`, x / scale + offset. Either may be null; both broadcast.
typedef struct {
  const fh_view *scale, *offset;
  bool divides;
} fh_affine;

// `codes`, which is q's or a part of it, = x, transformed, rounded and saturated.
void fh_emit_codes(fh_call *call, const fh_quantised *q, const fh_view *codes, const fh_view *x,
                   fh_affine affine);

void fh_emit_packing(fh_call *call, const fh_quantised *q);

// Both steps, for the whole tensor.
void fh_emit_quantised(fh_call *call, const fh_quantised *q, const fh_view *x, fh_affine affine);

// Converts without saturating: what is too large becomes infinite.
void fh_emit_to_hifloat8(fh_call *call, const fh_view *y, const fh_view *x);

// `x` in a dtype that can be moved: bytes for HIFLOAT8 and the 4-bit formats, and else its own.
bool fh_expect_whole_bytes(fh_call *call, const fh_view *x, fh_view *bytes);

// The numbers that `x` holds, in a dtype that a formula can read. INT32 holds INT4s.
fh_view fh_emit_dequantised(fh_call *call, const fh_view *x);

static inline fh_view fh_add_floats_like(fh_call *call, const fh_view *x) {
  return fh_add_temporary(call, ACL_FLOAT, x->rank, x->shape);
}

// For a dtype that the prototype passes as an integer.
bool fh_expect_dtype_code(fh_call *call, const fh_view *view, int64_t code);
