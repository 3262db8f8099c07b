#include "plan/lower/lower.h"
#include "plan/lower/softmax_backward.ops.h"
#include "prim/softmax.h"

void fh_lower_softmax_backward(fh_call *call, const fh_step *step) {
  const fh_view *grad = fh_view_of(step, FH_SOFTMAX_BACKWARD_GRAD);
  const fh_view *result = fh_view_of(step, FH_SOFTMAX_BACKWARD_RESULT);
  const fh_view *out = fh_view_of(step, FH_SOFTMAX_BACKWARD_GRAD_INPUT);
  const bool logarithm = ((const fh_softmax_params *)step->params)->logarithm;
  const fh_dtype type =
      fh_reduce_type(fh_promote(fh_promote(grad->dtype, result->dtype), out->dtype));
  const fh_per_row sum = fh_add_per_row(call, type, grad, grad->rank - 1);
  fh_emit_sum(call, &sum.values, grad, logarithm ? NULL : result, 1);
  fh_emit_finish_softmax_backward(call, type, grad, result, &sum.column, logarithm, out);
}
