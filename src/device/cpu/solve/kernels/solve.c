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

FH_INLINE void add_terms(aclDataType type, const equation *stack, int count, int64_t j,
                         int64_t column, int vectors, int64_t n, lanes sums[][CHAINS]) {
#pragma GCC unroll 4
  for (int v = 0; v < vectors; v++) {
    const lanes x = lanes_load(type, stack->x, j * stack->width + column + v * n, n);
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
      sums[i][v] = lanes_fma(type, lanes_broadcast(type, stack[i].a, j), x, sums[i][v]);
    }
  }
}

// `vectors` vectors of n lanes, from `column`.
FH_INLINE void solve_columns(aclDataType type, const equation *stack, int count, int64_t column,
                             int vectors, int64_t n) {
  lanes sums[FH_SOLVE_STACK][CHAINS] = {0};
  for (int64_t j = 0; j < stack->row; j++)
    add_terms(type, stack, count, j, column, vectors, n, sums);
#pragma GCC unroll 4
  for (int i = 0; i < count; i++) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) finish(type, stack[i], column + v * n, n, sums[i][v]);
    if (i + 1 == count) break;
    add_terms(type, stack + i + 1, count - i - 1, stack[i].row, column, vectors, n, sums + i + 1);
  }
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

FH_INLINE void solve_stack(aclDataType type, const equation *stack, int count) {
  const int64_t width = lane_count(type), columns = stack->width;
  const int vectors = count * CHAINS <= VECTOR_REGISTERS / 2 ? CHAINS : CHAINS / 2;
  int64_t i = 0;
  for (; i + vectors * width <= columns; i += vectors * width) {
    solve_columns(type, stack, count, i, vectors, width);
  }
  for (; i < columns; i += width)
    solve_columns(type, stack, count, i, 1, fh_min(width, columns - i));
}

FH_INLINE void substitute_in(aclDataType type, const equation *stack, int count) {
  if (stack->width == 1) {
    for (int i = 0; i < count; i++) solve_single(type, stack[i]);
  } else if (count == 1) {
    solve_stack(type, stack, 1);
  } else {
    solve_stack(type, stack, FH_SOLVE_STACK);
  }
}

static void substitute(aclDataType type, void *x, int64_t width, const void *const *a, int64_t row,
                       int count, bool unit_diagonal) {
  equation stack[FH_SOLVE_STACK];
  for (int i = 0; i < FH_SOLVE_STACK; i++) {
    stack[i] = (equation){x, a[i < count ? i : 0], width, row + i, unit_diagonal};
  }
  if (type == ACL_FLOAT) {
    substitute_in(ACL_FLOAT, stack, count);
  } else {
    substitute_in(ACL_DOUBLE, stack, count);
  }
}

const fh_solve_kernels FH_TARGETED(fh_solve_kernel_sets) = {substitute};
