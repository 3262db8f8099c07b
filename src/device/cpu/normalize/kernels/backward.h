// Kernels of a row norm's gradients, in FP32.
#pragma once

#include <stdbool.h>

#include "acl/acl_base.h"
#include "device/cpu/rows/block.h"

enum { FH_BACKWARD_MOST_ROWS = 16 };

// Whole rows. `type` is that of the three blocks: ACL_FLOAT, ACL_FLOAT16 or ACL_BF16.
typedef struct {
  aclDataType type;
  fh_strips grad, x, grad_input;  // the last may have null data
  int64_t rows, n;
  const float *means, *rstds;  // the means are null for rows that were not centred
  const float *weight;
  float *grad_weight, *grad_bias;  // added to; the second only for centred rows
} fh_backward_rows;

typedef struct {
  void (*differentiate)(const fh_backward_rows *rows);

  // Adds `block` to `totals`, and zeroes it.
  void (*drain)(double *totals, float *block, int64_t n);
} fh_normalize_backward_kernels;
