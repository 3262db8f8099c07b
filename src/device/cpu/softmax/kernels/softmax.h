// Kernels of softmax, on dense strips of any length. `type` is ACL_FLOAT or ACL_DOUBLE, and `out`
// may be `x`.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"
#include "device/cpu/rows/block.h"

enum { FH_SOFTMAX_MOST_ROWS = 16, FH_SOFTMAX_COLUMNS = 64 };

typedef struct {
  // Whole rows, at most FH_SOFTMAX_MOST_ROWS of them.
  void (*rows)(aclDataType type, bool logarithm, fh_strips out, fh_strips x, int64_t count,
               int64_t n);

  // The same in three passes, for a row that comes a strip at a time.
  double (*largest)(aclDataType type, const void *x, int64_t n);
  double (*sum_exponentials)(aclDataType type, const void *x, int64_t n, double largest);
  void (*finish)(aclDataType type, bool logarithm, void *out, const void *x, int64_t n,
                 double largest, double sum);

  // In place, down each of the first `width` columns of a float[n][FH_SOFTMAX_COLUMNS].
  void (*columns)(bool logarithm, float *x, int64_t n, int64_t width);
} fh_softmax_kernels;
