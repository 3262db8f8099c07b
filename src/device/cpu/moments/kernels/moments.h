// Kernels that add to the sums of prim/moments.h.
#pragma once

#include "acl/acl_base.h"
#include "device/cpu/rows/block.h"

// `type` is that of both blocks: any of the four floats. The factor's data may be null.
typedef struct {
  aclDataType type;
  fh_strips x, factor;
  int64_t rows, n;
} fh_moment_terms;

typedef struct {
  const double *centres;
  double *sums, *products;
} fh_moment_totals;

typedef void fh_moments_kernel(const fh_moment_terms *terms, fh_moment_totals totals);

typedef struct {
  fh_moments_kernel *along;   // there are totals for each row
  fh_moments_kernel *across;  // for each column
} fh_moments_kernels;
