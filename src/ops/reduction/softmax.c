#include "plan/softmax.h"

#include "ops/reduction/arguments.h"
#include "ops/reduction/softmax.ops.h"
#include "plan/reduce.h"

static void plan_softmax(fh_call *call, const fh_view *out, const fh_view *self, int64_t dim,
                         bool logarithm) {
  fh_view input_rows, out_rows;
  if (fh_rows_along(call, dim, self, out, &input_rows, &out_rows)) {
    fh_emit_softmax(call, &out_rows, &input_rows, logarithm);
  }
}

static void plan_backward(fh_call *call, const fh_view *out, const fh_view *grad,
                          const fh_view *result, int64_t dim, bool logarithm) {
  fh_view grad_rows, result_rows, out_rows;
  fh_rows_along(call, dim, grad, result, &grad_rows, &result_rows);
  if (fh_rows_along(call, dim, grad, out, &grad_rows, &out_rows)) {
    fh_emit_softmax_backward(call, &out_rows, &grad_rows, &result_rows, logarithm);
  }
}

void fh_plan_softmax(fh_call *call, const fh_softmax_args *args) {
  plan_softmax(call, args->out, args->self, args->dim, false);
}

void fh_plan_log_softmax(fh_call *call, const fh_log_softmax_args *args) {
  plan_softmax(call, args->out, args->self, args->dim, true);
}

void fh_plan_softmax_backward(fh_call *call, const fh_softmax_backward_args *args) {
  plan_backward(call, args->out, args->grad_output, args->output, args->dim, false);
}

void fh_plan_log_softmax_backward(fh_call *call, const fh_log_softmax_backward_args *args) {
  plan_backward(call, args->out, args->grad_output, args->output, args->dim, true);
}

void fh_plan_softmax_cross_entropy_with_logits(
    fh_call *call, const fh_softmax_cross_entropy_with_logits_args *args) {
  const fh_view *logits = args->logits, *labels = args->labels;
  fh_view weights, losses, gradient;
  if (!fh_expect_broadcast(call, labels, 2, logits->shape, &weights) ||
      !fh_expect_shape_loosely(call, args->loss, 1, logits->shape, &losses) ||
      !fh_expect_shape_loosely(call, args->backprop, 2, logits->shape, &gradient)) {
    return;
  }
  const fh_dtype compute = fh_reduce_type(fh_promote(logits->dtype, labels->dtype));
  const fh_view logarithms = fh_add_temporary(call, compute, 2, logits->shape);
  plan_softmax(call, &logarithms, logits, 1, true);
  fh_emit_reduce(call, &losses, &logarithms, &weights,
                 (fh_reduce_params){FH_REDUCE_SUM, compute, -1});
  fh_emit_excess_probability(call, compute, &logarithms, &weights, &gradient);
}
