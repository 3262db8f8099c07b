// The kernel of forward substitution. `type` is ACL_FLOAT or ACL_DOUBLE.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"

typedef struct {
  // In the dense x[row + 1][width], rows above `row` are solved and `row` holds its right-hand
  // side. Solves that too, given a[0..row] of the matrix's row; a[row] is not read for a unit
  // diagonal.
  void (*substitute)(aclDataType type, void *x, int64_t width, const void *a, int64_t row,
                     bool unit_diagonal);
} fh_solve_kernels;
