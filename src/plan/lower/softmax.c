#include "prim/softmax.h"

#include "plan/lower/lower.h"
#include "plan/lower/lower.ops.h"
#include "plan/reduce.h"

void fh_lower_softmax(fh_call *call, const fh_step *step) {
  const fh_view *x = fh_view_of(step, FH_SOFTMAX_INPUT), *out = fh_view_of(step, FH_SOFTMAX_OUT);
  const fh_dtype type = fh_reduce_type(fh_promote(x->dtype, out->dtype));
  const fh_per_row top = fh_add_per_row(call, type, x, x->rank - 1);
  const fh_per_row sum = fh_add_per_row(call, type, x, x->rank - 1);
  const fh_view terms = fh_add_temporary_like(call, type, x);
  fh_emit_reduce(call, &top.values, x, NULL, (fh_reduce_params){FH_REDUCE_MAX, type});
  fh_emit_exp_below(call, type, x, &top.column, &terms);
  fh_emit_sum(call, &sum.values, &terms, NULL, 1);
  const bool logarithm = ((const fh_softmax_params *)step->params)->logarithm;
  fh_emit_finish_softmax(call, type, x, &top.column, &sum.column, logarithm, out);
}
