#include "plan/reduce.h"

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
