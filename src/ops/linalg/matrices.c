#include "ops/linalg/matrices.h"

#include "plan/convert.h"
#include "plan/map.h"

enum { MOST_LANES = 64 };

fh_view fh_add_matrices(fh_call *call, const fh_view *like, int64_t rows, int64_t columns) {
  const int last = like->rank - 1;
  fh_view stored = *like;
  stored.shape[last - 1] = columns;
  stored.shape[last] = rows;
  stored = fh_add_temporary(call, fh_compute_type(like->dtype), like->rank, stored.shape);
  return fh_view_transpose(&stored, last - 1, last);
}

fh_view fh_emit_matrices(fh_call *call, const fh_view *source) {
  const fh_view copy = fh_add_matrices(call, source, fh_rows_in(source), fh_columns_in(source));
  fh_emit_convert(call, &copy, source);
  return copy;
}

// With one batch axis, before the last `kept`.
static fh_operand batched(const fh_view *view, int64_t batch, int kept, unsigned access) {
  fh_operand operand = fh_operand_of(view, access);
  if (!view) return operand;
  int64_t shape[3] = {batch};
  for (int i = 0; i < kept; i++) shape[1 + i] = view->shape[view->rank - kept + i];
  fh_view_reshape(view, 1 + kept, shape, &operand.view);
  return operand;
}

fh_view fh_emit_factor(fh_call *call, fh_factor_params params, fh_factors factors) {
  const fh_view *a = factors.a;
  const int64_t m = fh_rows_in(a), n = fh_columns_in(a), count = fh_view_count(a);
  const int64_t batch = count == 0 ? 0 : count / (m * n);
  const fh_view status = fh_add_temporary(call, ACL_INT32, 1, &batch);
  if (batch == 0 || !fh_call_ok(call)) return status;
  const int64_t work = m * n > INT32_MAX ? INT64_MAX : fh_factor_work(params.job, m, n);
  if (work > INT32_MAX || (factors.right && fh_columns_in(factors.right) > INT32_MAX)) {
    fh_refuse(call, "matrices of shape %s are too large for LAPACK's 32-bit sizes",
              fh_shape_text(a).text);
    return status;
  }
  const fh_view workspace =
      fh_add_temporary(call, a->dtype, 2, (int64_t[]){fh_min(batch, MOST_LANES), work});
  const bool substitutes = params.job == FH_FACTOR_SUBSTITUTE;
  const fh_operand operands[] = {
      batched(a, batch, 2, substitutes ? FH_READ : FH_READ | FH_WRITE),
      batched(factors.values, batch, 1, params.job == FH_FACTOR_FORM_Q ? FH_READ : FH_WRITE),
      batched(factors.left, batch, 2, FH_WRITE),
      batched(factors.right, batch, 2, substitutes ? FH_READ | FH_WRITE : FH_WRITE),
      fh_writes(&status),
      fh_writes(&workspace),
  };
  fh_add_step(call, FH_PRIM_FACTOR, FH_FACTOR_OPERANDS, operands, &params, sizeof params);
  return status;
}
