#include "device/cpu/solve/kernels/solve.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

enum { CHAINS = 4 };

typedef struct {
  void *x;
  const void *a;
  int64_t width, row;
  bool unit_diagonal;
} equation;

// Given the sum of the solved terms, for the n columns from `column`.
FH_INLINE void finish(aclDataType type, equation e, int64_t column, int64_t n, lanes sum) {
  const int64_t at = e.row * e.width + column;
  lanes x = lanes_sub(type, lanes_load(type, e.x, at, n), sum);
  if (!e.unit_diagonal) x = lanes_div(type, x, lanes_broadcast(type, e.a, e.row));
  lanes_store(type, e.x, at, n, x);
}

// `vectors` vectors of n lanes, from `column`.
FH_INLINE void solve_columns(aclDataType type, equation e, int64_t column, int vectors, int64_t n) {
  lanes sums[CHAINS] = {0};
  for (int64_t j = 0; j < e.row; j++) {
    const lanes a = lanes_broadcast(type, e.a, j);
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
      sums[v] = lanes_fma(type, a, lanes_load(type, e.x, j * e.width + column + v * n, n), sums[v]);
    }
  }
#pragma GCC unroll 4
  for (int v = 0; v < vectors; v++) finish(type, e, column + v * n, n, sums[v]);
}

// A single column is dense, so vectors run down it.
FH_INLINE void solve_single(aclDataType type, equation e) {
  const int64_t width = lane_count(type);
  lanes sum = {0};
  for (int64_t j = 0; j < e.row; j += width) {
    const int64_t n = fh_min(width, e.row - j);
    sum = lanes_fma(type, lanes_load(type, e.a, j, n), lanes_load(type, e.x, j, n), sum);
  }
  finish(type, e, 0, 1, lanes_splat(type, lanes_sum(type, sum)));
}

FH_INLINE void substitute_in(aclDataType type, equation e) {
  if (e.width == 1) {
    solve_single(type, e);
    return;
  }
  const int64_t width = lane_count(type);
  int64_t i = 0;
  for (; i + CHAINS * width <= e.width; i += CHAINS * width)
    solve_columns(type, e, i, CHAINS, width);
  for (; i + width <= e.width; i += width) solve_columns(type, e, i, 1, width);
  if (i < e.width) solve_columns(type, e, i, 1, e.width - i);
}

static void substitute(aclDataType type, void *x, int64_t width, const void *a, int64_t row,
                       bool unit_diagonal) {
  const equation e = {x, a, width, row, unit_diagonal};
  if (type == ACL_FLOAT) {
    substitute_in(ACL_FLOAT, e);
  } else {
    substitute_in(ACL_DOUBLE, e);
  }
}

const fh_solve_kernels FH_TARGETED(fh_solve_kernel_sets) = {substitute};
