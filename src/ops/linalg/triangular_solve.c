#include "ops/linalg/linalg.ops.h"
#include "ops/linalg/matrices.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "prim/solve.h"

typedef struct {
  fh_view a, b, x;
} linear_system;

static bool expect_system(fh_call *call, const fh_view *a, const fh_view *b, const fh_view *x,
                          linear_system *system) {
  const int64_t order = b->shape[b->rank - 2];
  if (a->shape[a->rank - 2] != order || a->shape[a->rank - 1] != order) {
    return fh_refuse(call, "A has shape %s; expected square matrices with as many rows as b, %s",
                     fh_shape_text(a).text, fh_shape_text(b).text);
  }
  fh_view shape = *a;
  shape.shape[shape.rank - 1] = b->shape[b->rank - 1];
  if (!fh_broadcast_shape(&shape.rank, shape.shape, b)) {
    return fh_refuse(call, "A has shape %s and b %s; expected batch axes that broadcast",
                     fh_shape_text(a).text, fh_shape_text(b).text);
  }
  fh_expect_same_dtype(call, a, b);
  fh_expect_same_dtype(call, x, b);
  fh_expect_range(call, "the order of A", order, 0, FH_SOLVE_MAX_ORDER);
  fh_expect_shape_loosely(call, x, shape.rank, shape.shape, &system->x);
  fh_expect_broadcast(call, b, shape.rank, shape.shape, &system->b);
  shape.shape[shape.rank - 1] = order;
  return fh_expect_broadcast(call, a, shape.rank, shape.shape, &system->a);
}

static void reverse(fh_view *view, int axis) {
  *view = fh_view_slice(view, axis, view->shape[axis] - 1, view->shape[axis], -1);
}

// Our own kernel shares even one system among the threads, but takes only FLOAT and DOUBLE.
static void plan_solve(fh_call *call, linear_system system, bool upper, bool unit_diagonal) {
  const int row = system.a.rank - 2, column = row + 1;
  // Numbering the equations and the unknowns backwards makes an upper triangle a lower one.
  if (upper) {
    reverse(&system.a, row);
    reverse(&system.a, column);
    reverse(&system.b, row);
    reverse(&system.x, row);
  }
  const fh_operand operands[] = {fh_reads(&system.a), fh_reads(&system.b), fh_writes(&system.x)};
  const fh_solve_params params = {unit_diagonal};
  fh_add_step(call, FH_PRIM_SOLVE, FH_SOLVE_OPERANDS, operands, &params, sizeof params);
}

static void plan_substitution(fh_call *call, linear_system system, bool upper, bool unit_diagonal) {
  const fh_view a = fh_emit_matrices(call, &system.a), x = fh_emit_matrices(call, &system.b);
  fh_emit_factor(call, (fh_factor_params){FH_FACTOR_SUBSTITUTE, upper, unit_diagonal},
                 (fh_factors){&a, .right = &x});
  fh_emit_convert(call, &system.x, &x);
}

void fh_plan_triangular_solve(fh_call *call, const fh_triangular_solve_args *args) {
  linear_system system = {0};
  if (!expect_system(call, args->a, args->b, args->x_out, &system)) return;
  linear_system turned = system;
  if (args->transpose)
    turned.a = fh_view_transpose(&system.a, system.a.rank - 2, system.a.rank - 1);
  if (fh_view_count(&system.x) > 0) {
    const bool is_ours = fh_dtype_in(system.x.dtype, FH_DT(FLOAT) | FH_DT(DOUBLE));
    (is_ours ? plan_solve : plan_substitution)(call, turned, args->upper != args->transpose,
                                               args->unitriangular);
  }
  fh_view copy;
  if (args->m_out &&
      fh_expect_shape_loosely(call, args->m_out, system.a.rank, system.a.shape, &copy)) {
    fh_emit_copy(call, &copy, &system.a);
  }
}
