// The kernel of prim/rescale.h, in FP32.
#pragma once

#include <stdbool.h>

#include "device/cpu/rows/block.h"
#include "prim/rescale.h"

// `type` is that of the three blocks: ACL_FLOAT, ACL_FLOAT16 or ACL_BF16.
typedef struct {
  aclDataType type;
  fh_strips out, x, grad;  // the last may have null data
  int64_t rows, n;
  const float *coefficients[FH_RESCALE_COEFFICIENTS];  // in the primitive's order
  int64_t coefficient_pitch;                           // in elements
  bool per_column;                                     // rather than one of each for a row
  bool streams;
} fh_rescaling;

typedef struct {
  void (*rescale)(const fh_rescaling *block);
} fh_rescale_kernels;
