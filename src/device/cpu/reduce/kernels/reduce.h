// Kernels that fold dense strips. `type` is ACL_FLOAT, ACL_DOUBLE or ACL_INT64; `along` and
// `across` also take ACL_FLOAT16 and ACL_BF16, which they fold in FP32.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"
#include "device/cpu/rows/block.h"

typedef enum {
  FH_FOLD_SUM,
  FH_FOLD_DOT,                  // of x and y; for floats alone
  FH_FOLD_WEIGHTED,             // the same for `across`, where each row of y is a single weight
  FH_FOLD_DISTANCE,             // the sum of the squares of x - y; for floats alone
  FH_FOLD_DISTANCE_FROM_POINT,  // the same for `across`, where each row of y is one coordinate
  FH_FOLD_MAX,
  FH_FOLD_MIN,
  FH_FOLD_PRODUCT,  // for ACL_DOUBLE and ACL_INT64; `along` also multiplies ACL_FLOAT, in FP64
} fh_fold;

// A result, in the widest type of its kind.
typedef union {
  double real;
  int64_t integer;
} fh_wide;

// The block `y` repeats `x` for the folds that take no second operand.
typedef struct {
  aclDataType type;
  fh_fold fold;
  fh_strips x, y;
  int64_t rows, n;
} fh_terms;

// Callers keep each fold short, and gather the results in FP64.
typedef struct {
  // Folds each row into totals[row].
  void (*along)(const fh_terms *terms, fh_wide *totals);

  // Folds each column into totals[column], of the type folded in, which `resumes` or starts afresh.
  void (*across)(const fh_terms *terms, void *totals, bool resumes);

  // Keeps each column's first extreme, and its position as an integer of the same width. These
  // rows have the positions from `first`, and 0 starts afresh.
  void (*track)(const fh_terms *terms, void *extremes, void *positions, int64_t first);

  // The position of the first element that equals `value`, or is NaN. There is one.
  int64_t (*find)(aclDataType type, const void *x, int64_t n, fh_wide value);

  // What a norm folds: |x|^order; x != 0 for order 0; and |x| or -|x| for infinite orders.
  void (*magnitudes)(aclDataType type, void *out, const void *x, int64_t n, double order);

  void (*divide)(fh_wide *x, int64_t n, double divisor);
  void (*square_roots)(fh_wide *x, int64_t n);

  // Whether every total is finite, and at least `least` in magnitude.
  bool (*are_in_range)(const fh_wide *totals, int64_t n, double least);
} fh_reduce_kernels;
