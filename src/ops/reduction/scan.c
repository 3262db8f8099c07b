#include "plan/scan.h"

#include "ops/reduction/arguments.h"
#include "ops/reduction/scan.ops.h"

static void plan_running_total(fh_call *call, fh_reduce_op op, const fh_view *self, int64_t dim,
                               fh_dtype dtype, const fh_view *out) {
  fh_view rows, totals;
  if (fh_expect_dtype(call, out, dtype) && fh_rows_along(call, dim, self, out, &rows, &totals)) {
    const fh_view terms = fh_emit_terms(call, &rows, dtype);
    fh_emit_scan(call, op, &totals, &terms, NULL);
  }
}

static void plan_running_extreme(fh_call *call, fh_reduce_op op, const fh_view *self, int64_t dim,
                                 const fh_view *values, const fh_view *indices) {
  fh_view rows, extremes, positions;
  fh_expect_same_dtype(call, values, self);
  fh_rows_along(call, dim, self, indices, &rows, &positions);
  if (!fh_rows_along(call, dim, self, values, &rows, &extremes)) return;
  if (rows.shape[rows.rank - 1] - 1 > INT32_MAX) fh_expect_dtype(call, indices, ACL_INT64);
  fh_emit_scan(call, op, &extremes, &rows, &positions);
}

void fh_plan_cumsum(fh_call *call, const fh_cumsum_args *args) {
  plan_running_total(call, FH_REDUCE_SUM, args->self, args->dim, args->dtype, args->out);
}

void fh_plan_cumprod(fh_call *call, const fh_cumprod_args *args) {
  if (fh_kind_of(args->dim->dtype) != FH_KIND_INTEGER) {
    fh_refuse(call, "dim has dtype %s; expected an integer", fh_dtype_name(args->dim->dtype));
  }
  plan_running_total(call, FH_REDUCE_PRODUCT, args->self, args->dim->integer, args->dtype,
                     args->out);
}

void fh_plan_cummax(fh_call *call, const fh_cummax_args *args) {
  plan_running_extreme(call, FH_REDUCE_MAX, args->self, args->dim, args->values, args->indices);
}

void fh_plan_cummin(fh_call *call, const fh_cummin_args *args) {
  plan_running_extreme(call, FH_REDUCE_MIN, args->self, args->dim, args->values, args->indices);
}
