#include "plan/reduce.h"

#include <math.h>

#include "ops/reduction/arguments.h"
#include "ops/reduction/reduction.ops.h"

static void plan_sum(fh_call *call, const fh_reduce_sum_args *args, bool averages) {
  fh_folding folding;
  if (fh_expect_dtype(call, args->out, args->dtype) &&
      fh_expect_folding(call, "dims", args->dims, args->keep_dim, args->self, args->out,
                        &folding)) {
    const fh_view terms = fh_emit_terms(call, &folding.input, args->dtype);
    fh_emit_sum(call, &folding.out, &terms, NULL, averages ? (double)folding.length : 1);
  }
}

void fh_plan_reduce_sum(fh_call *call, const fh_reduce_sum_args *args) {
  plan_sum(call, args, false);
}

void fh_plan_mean(fh_call *call, const fh_mean_args *args) {
  plan_sum(call,
           &(fh_reduce_sum_args){args->self, args->dims, args->keep_dim, args->dtype, args->out},
           true);
}

void fh_plan_norm(fh_call *call, const fh_norm_args *args) {
  const double order = args->p->real;
  fh_folding folding;
  if (!fh_expect_folding(call, "dims", args->dims, args->keep_dim, args->self, args->out, &folding))
    return;
  if (isnan(order)) fh_refuse(call, "p is NaN; expected a number or an infinity");
  if (folding.length == 0 && (order < 0 || isinf(order))) {
    fh_refuse(call, "self is empty along dims; a norm with p = %g needs an element", order);
  }
  const fh_dtype compute = fh_reduce_type(fh_promote(folding.input.dtype, folding.out.dtype));
  fh_emit_reduce(call, &folding.out, &folding.input, NULL,
                 (fh_reduce_params){FH_REDUCE_NORM, compute, .order = order});
}

void fh_plan_arg_max(fh_call *call, const fh_arg_max_args *args) {
  const fh_ints dims = {1, &args->dim};
  fh_folding folding;
  if (!fh_expect_folding(call, "dim", dims, args->keep_dim, args->self, args->out, &folding))
    return;
  if (folding.length == 0) fh_refuse(call, "self is empty along dim; expected an element");
  if (folding.length - 1 > INT32_MAX) fh_expect_dtype(call, &folding.out, ACL_INT64);
  fh_emit_reduce(call, &folding.out, &folding.input, NULL,
                 (fh_reduce_params){FH_REDUCE_ARGMAX, fh_reduce_type(folding.input.dtype)});
}
