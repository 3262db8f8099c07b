// The row norm of rows so short that their sums and square roots would cost more than their
// elements. Vectors span the rows for those.
#pragma once

#include <stdbool.h>

#include "acl/acl_base.h"
#include "device/cpu/rows/block.h"

enum { FH_LONGEST_SHORT_ROW = 256, FH_MOST_SHORT_ROWS = 64 };

// A variance plus epsilon from here up to infinity has lost nothing to FP32's range.
#define FH_LEAST_SAFE_VARIANCE 0x1p-90f

// `type` is that of `x` and `out`: ACL_FLOAT, ACL_FLOAT16 or ACL_BF16. The weight and the bias are
// FLOAT, and may have null data.
typedef struct {
  aclDataType type;
  bool centred;
  float epsilon;
  fh_strips out, x, weight, bias;
  int64_t rows, n;
  float *means, *rstds;  // each has room for FH_MOST_SHORT_ROWS
} fh_short_rows;

typedef struct {
  // A row whose variance is not safe gets an rstd of 0, and a copy of itself as its output. Returns
  // whether there was none.
  bool (*normalize)(const fh_short_rows *rows);
} fh_short_row_kernels;
