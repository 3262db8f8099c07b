// The losses that have a value for each element.
#include "ops/loss/pointwise.ops.h"
#include "ops/loss/reduction.h"
#include "plan/reduce.h"
#include "plan/require.h"

static bool expect_beta(fh_call *call, double beta) {
  return beta >= 0 || fh_refuse(call, "beta is %g; expected at least 0", beta);
}

// The square of a distance, which is found in one pass.
static void emit_mean_square(fh_call *call, const fh_pointwise *loss,
                             const fh_mse_loss_args *args) {
  const fh_view distance = fh_add_temporary(call, ACL_DOUBLE, 0, NULL);
  const fh_view out = fh_view_squeeze(args->out);
  fh_view self, target;
  fh_view_broadcast(args->self, loss->values.rank, loss->values.shape, &self);
  fh_view_broadcast(args->target, loss->values.rank, loss->values.shape, &target);
  fh_emit_reduce(call, &distance, &self, &target,
                 (fh_reduce_params){FH_REDUCE_NORM, ACL_FLOAT, .order = 2});
  fh_emit_mean_square(call, &distance, loss->divisor, &out);
}

void fh_plan_mse_loss(fh_call *call, const fh_mse_loss_args *args) {
  fh_pointwise loss;
  if (!fh_begin_loss(call, &loss, args->self, args->target, args->reduction, args->out)) return;
  if (!loss.is_direct && loss.type == ACL_FLOAT && fh_dtype_is_float(args->target->dtype)) {
    return emit_mean_square(call, &loss, args);
  }
  fh_emit_squared_error(call, loss.type, args->self, args->target, &loss.values);
  fh_finish_pointwise(call, &loss);
}

void fh_plan_mse_loss_backward(fh_call *call, const fh_mse_loss_backward_args *args) {
  fh_pointwise slope;
  if (!fh_begin_gradient(call, &slope, args->grad_output, args->self, args->target, args->reduction,
                         args->out))
    return;
  fh_emit_squared_error_slope(call, slope.type, args->grad_output, args->self, args->target,
                              slope.share, &slope.values);
  fh_finish_pointwise(call, &slope);
}

void fh_plan_l1_loss(fh_call *call, const fh_l1_loss_args *args) {
  fh_pointwise loss;
  if (!fh_begin_loss(call, &loss, args->self, args->target, args->reduction, args->out)) return;
  fh_emit_absolute_error(call, loss.type, args->self, args->target, &loss.values);
  fh_finish_pointwise(call, &loss);
}

void fh_plan_l1_loss_backward(fh_call *call, const fh_l1_loss_backward_args *args) {
  fh_pointwise slope;
  if (!fh_begin_gradient(call, &slope, args->grad_output, args->self, args->target, args->reduction,
                         args->out))
    return;
  fh_emit_absolute_error_slope(call, slope.type, args->grad_output, args->self, args->target,
                               slope.share, &slope.values);
  fh_finish_pointwise(call, &slope);
}

void fh_plan_smooth_l1_loss(fh_call *call, const fh_smooth_l1_loss_args *args) {
  fh_pointwise loss;
  if (!expect_beta(call, args->beta) ||
      !fh_begin_loss(call, &loss, args->self, args->target, args->reduction, args->out))
    return;
  fh_emit_smooth_error(call, loss.type, args->self, args->target, args->beta, &loss.values);
  fh_finish_pointwise(call, &loss);
}

void fh_plan_smooth_l1_loss_backward(fh_call *call, const fh_smooth_l1_loss_backward_args *args) {
  fh_pointwise slope;
  if (!expect_beta(call, args->beta) ||
      !fh_begin_gradient(call, &slope, args->grad_output, args->self, args->target, args->reduction,
                         args->out))
    return;
  fh_emit_smooth_error_slope(call, slope.type, args->grad_output, args->self, args->target,
                             args->beta, slope.share, &slope.values);
  fh_finish_pointwise(call, &slope);
}

void fh_plan_soft_margin_loss(fh_call *call, const fh_soft_margin_loss_args *args) {
  fh_pointwise loss;
  if (!fh_begin_loss(call, &loss, args->self, args->target, args->reduction, args->out)) return;
  fh_emit_soft_margin(call, loss.type, args->self, args->target, &loss.values);
  fh_finish_pointwise(call, &loss);
}

void fh_plan_soft_margin_loss_backward(fh_call *call,
                                       const fh_soft_margin_loss_backward_args *args) {
  fh_pointwise slope;
  if (!fh_begin_gradient(call, &slope, args->grad_output, args->self, args->target, args->reduction,
                         args->out))
    return;
  fh_emit_soft_margin_slope(call, slope.type, args->grad_output, args->self, args->target,
                            slope.share, &slope.values);
  fh_finish_pointwise(call, &slope);
}

void fh_plan_binary_cross_entropy(fh_call *call, const fh_binary_cross_entropy_args *args) {
  fh_pointwise loss;
  if (!fh_begin_loss(call, &loss, args->self, args->target, args->reduction, args->out)) return;
  const fh_view flags = fh_add_temporary(call, ACL_INT32, loss.values.rank, loss.values.shape);
  fh_emit_flag_improbable(call, loss.type, args->self, args->target, &flags);
  fh_emit_require(call, &flags, "self or target is not from 0 to 1");
  fh_emit_binary_entropy(call, loss.type, args->self, args->target, args->weight, &loss.values);
  fh_finish_pointwise(call, &loss);
}

void fh_plan_binary_cross_entropy_backward(fh_call *call,
                                           const fh_binary_cross_entropy_backward_args *args) {
  fh_pointwise slope;
  if (!fh_begin_gradient(call, &slope, args->grad_output, args->self, args->target, args->reduction,
                         args->out))
    return;
  fh_emit_binary_entropy_slope(call, slope.type, args->grad_output, args->self, args->target,
                               args->weight, slope.share, &slope.values);
  fh_finish_pointwise(call, &slope);
}

void fh_plan_binary_cross_entropy_with_logits(
    fh_call *call, const fh_binary_cross_entropy_with_logits_args *args) {
  fh_pointwise loss;
  if (!fh_begin_loss(call, &loss, args->self, args->target, args->reduction, args->out)) return;
  fh_emit_logit_entropy(call, loss.type, args->self, args->target, args->weight, args->pos_weight,
                        &loss.values);
  fh_finish_pointwise(call, &loss);
}

void fh_plan_binary_cross_entropy_with_logits_backward(
    fh_call *call, const fh_binary_cross_entropy_with_logits_backward_args *args) {
  fh_pointwise slope;
  if (!fh_begin_gradient(call, &slope, args->grad_output, args->self, args->target, args->reduction,
                         args->out))
    return;
  fh_emit_logit_entropy_slope(call, slope.type, args->grad_output, args->self, args->target,
                              args->weight, args->pos_weight, slope.share, &slope.values);
  fh_finish_pointwise(call, &slope);
}

void fh_plan_kl_div(fh_call *call, const fh_kl_div_args *args) {
  fh_pointwise loss;
  if (!fh_begin_loss(call, &loss, args->self, args->target, args->reduction, args->out)) return;
  fh_emit_divergence(call, loss.type, args->self, args->target, args->log_target, &loss.values);
  fh_finish_pointwise(call, &loss);
}

void fh_plan_kl_div_backward(fh_call *call, const fh_kl_div_backward_args *args) {
  fh_pointwise slope;
  if (!fh_begin_gradient(call, &slope, args->grad_output, args->self, args->target, args->reduction,
                         args->out))
    return;
  fh_emit_divergence_slope(call, slope.type, args->grad_output, args->target, args->log_target,
                           slope.share, &slope.values);
  fh_finish_pointwise(call, &slope);
}

void fh_plan_kl_div_target_backward(fh_call *call, const fh_kl_div_target_backward_args *args) {
  fh_pointwise slope;
  if (!fh_begin_gradient(call, &slope, args->grad_output, args->self, args->target, args->reduction,
                         args->out))
    return;
  fh_emit_divergence_target_slope(call, slope.type, args->grad_output, args->self, args->target,
                                  args->log_target, slope.share, &slope.values);
  fh_finish_pointwise(call, &slope);
}
