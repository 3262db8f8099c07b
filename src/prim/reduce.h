// reduce: folds the trailing axes of a view, giving one result for each place in the leading ones.
//
// Elements are converted to `compute` and folded in that precision or better, and the result is
// rounded once into the output. The order of a sum is the device's choice, but a fixed function of
// the views. NaN propagates. Only sums, products and norms of finite, non-negative order may fold
// no elements. A sum or a norm in FLOAT does not overflow or underflow unless its result does.
// Nor does a product, which is an fh_scaled where it must be.
#pragma once

#include "prim/step.h"

enum {
  FH_REDUCE_INPUT,   // [kept..., folded...]; it may overlap itself, as sliding windows do
  FH_REDUCE_FACTOR,  // optional floats of the input's shape, for a sum or a norm of order 2
  FH_REDUCE_OUT,     // [kept...]
  FH_REDUCE_OPERANDS,
};

typedef enum {
  FH_REDUCE_SUM,     // sum(input * factor) / divisor; integers wrap, and are not divided
  FH_REDUCE_NORM,    // vector_norm(input - factor) of `order`, which may be 0 or infinite
  FH_REDUCE_MAX,     // the largest element
  FH_REDUCE_ARGMAX,  // the row-major position of the first NaN or, failing that, the first maximum
  FH_REDUCE_MIN,
  FH_REDUCE_ARGMIN,
  FH_REDUCE_PRODUCT,  // in DOUBLE or INT64, which wraps
} fh_reduce_op;

static inline bool fh_gives_position(fh_reduce_op op) {
  return op == FH_REDUCE_ARGMAX || op == FH_REDUCE_ARGMIN;
}

typedef struct {
  fh_reduce_op op;
  fh_dtype compute;  // FLOAT, DOUBLE or INT64
  double divisor;
  double order;
} fh_reduce_params;
