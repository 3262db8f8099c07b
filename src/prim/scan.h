// scan: along the last axis, out[i] folds input[0] to input[i].
//
// The running value is FP64 for a floating output and a wrapping INT64 for any other. A product
// that leaves FP64's range may come back into it. An extreme keeps a NaN, and its position is that
// of the last element to equal it, or of the last NaN.
#pragma once

#include "prim/reduce.h"

// Real, and of one shape, of rank 1 or more.
enum {
  FH_SCAN_INPUT,
  FH_SCAN_OUT,
  FH_SCAN_POSITIONS,  // optional, for an extreme: INT32 or INT64
  FH_SCAN_OPERANDS,
};

typedef struct {
  fh_reduce_op op;  // SUM, PRODUCT, MAX or MIN
} fh_scan_params;
