// Kernels of the row norms, on `rows` strips of any length n. `type` is that of x and out:
// ACL_DOUBLE, or a float that is computed in FP32.
#pragma once

#include "acl/acl_base.h"
#include "device/cpu/rows/block.h"

// The sums of x - centre and of its square.
typedef struct {
  double sum, squares;
} fh_moments;

// (x - centre) * scale + shift.
typedef struct {
  double centre, scale, shift;
} fh_affine;

typedef struct {
  // Adds to each row's totals. With a null `centre`, adds just the squares of x itself.
  void (*add_moments)(aclDataType type, fh_moments *totals, fh_strips x, int64_t rows, int64_t n,
                      const double *centre);

  // out = affines[row](x) * weight + bias, where the last two are of the type computed in, and
  // may have null data.
  void (*apply)(aclDataType type, const fh_affine *affines, fh_strips out, fh_strips x,
                fh_strips weight, fh_strips bias, int64_t rows, int64_t n);
} fh_normalize_kernels;
