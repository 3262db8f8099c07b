// The kernel of forward substitution. `type` is ACL_FLOAT or ACL_DOUBLE.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"

// So many equations share each load of the unknowns that are already solved.
enum { FH_SOLVE_STACK = 4 };

typedef struct {
  // In the dense x[row + count][width], rows above `row` are solved and the rest hold their
  // right-hand sides. Solves those too, given the matrix's rows as far as the diagonal, which is
  // not read if it is a unit one. `count` is 1 or FH_SOLVE_STACK.
  void (*substitute)(aclDataType type, void *x, int64_t width, const void *const *a, int64_t row,
                     int count, bool unit_diagonal);
} fh_solve_kernels;
