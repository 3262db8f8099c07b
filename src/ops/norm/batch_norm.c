#include "ops/norm/batch_norm.h"

#include "ops/norm/batch_norm.ops.h"
#include "ops/norm/channels.h"
#include "plan/convert.h"
#include "plan/normalize.h"

static bool expect_given(fh_call *call, const fh_view *mean, const fh_view *variance,
                         bool training) {
  if (mean && variance) return fh_call_ok(call);
  if (training) return fh_refuse_null(call, mean ? "saveVar" : "saveMean");
  return fh_refuse_null(call, mean ? "runningVar" : "runningMean");
}

fh_view fh_emit_rstd(fh_call *call, const fh_view *variance, double eps) {
  const fh_view rstd = fh_add_temporary(call, ACL_DOUBLE, 1, variance->shape);
  fh_emit_rstd_of_variance(call, variance, eps, &rstd);
  return rstd;
}

void fh_emit_running_update(fh_call *call, const fh_view *x, fh_statistics found,
                            const fh_view *count, double momentum, const fh_view *running_mean,
                            const fh_view *running_var) {
  fh_per_channel means, variances;
  if (running_mean && fh_expect_per_channel(call, running_mean, x, &means)) {
    fh_emit_blend_running(call, means.values, &found.mean, NULL, momentum);
  }
  if (running_var && fh_expect_per_channel(call, running_var, x, &variances)) {
    fh_emit_blend_running(call, variances.values, &found.variance, count, momentum);
  }
}

static fh_view add_count(fh_call *call, const fh_view *x) {
  const fh_view rows = fh_channel_rows(x);
  return fh_add_number(call, "the count", ACL_DOUBLE,
                       fh_number_from_integer(fh_row_length(&rows, 1)));
}

static fh_statistics emit_batch_statistics(fh_call *call, const fh_batch_norm_args *args) {
  const fh_view *x = args->x;
  const fh_view rows = fh_channel_rows(x), count = add_count(call, x);
  const fh_statistics found = fh_emit_statistics(call, &rows, 1, (double)fh_row_length(&rows, 1));
  fh_emit_per_channel(call, args->save_mean, x, &found.mean);
  fh_emit_per_channel(call, args->save_var, x, &found.variance);
  fh_emit_running_update(call, x, found, &count, args->momentum, args->running_mean,
                         args->running_var);
  return found;
}

void fh_plan_batch_norm(fh_call *call, const fh_batch_norm_args *args) {
  const fh_view *x = args->x;
  fh_per_channel weight, bias, running_mean, running_var;
  fh_view out;
  if (!fh_expect_per_channel(call, args->weight, x, &weight) ||
      !fh_expect_per_channel(call, args->bias, x, &bias) ||
      !fh_expect_per_channel(call, args->running_mean, x, &running_mean) ||
      !fh_expect_per_channel(call, args->running_var, x, &running_var) ||
      !fh_expect_shape_loosely(call, args->out, x->rank, x->shape, &out) ||
      (!args->training && !expect_given(call, running_mean.values, running_var.values, false))) {
    return;
  }
  if (!args->training || fh_view_count(x) == 0) {
    if (args->save_mean) fh_emit_zeros(call, args->save_mean);
    if (args->save_var) fh_emit_zeros(call, args->save_var);
  }
  if (fh_view_count(x) == 0) return;
  const fh_statistics used = args->training
                                 ? emit_batch_statistics(call, args)
                                 : (fh_statistics){*running_mean.values, *running_var.values};
  const fh_view rstd = fh_emit_rstd(call, &used.variance, args->eps);
  const fh_view means = fh_channel_column(&used.mean, x), rstds = fh_channel_column(&rstd, x);
  fh_emit_standardise(call, &out, x, &means, &rstds, weight.column, bias.column);
}

fh_moment_sums fh_emit_batch_sums(fh_call *call, const fh_batch_backward *pass,
                                  const fh_view *grad_weight, const fh_view *grad_bias) {
  const fh_view rows = fh_channel_rows(pass->x), grads = fh_channel_rows(pass->grad);
  const fh_moment_sums sums = fh_emit_moments(call, &rows, 1, &grads, pass->mean);
  fh_per_channel weights;
  if (grad_weight && fh_expect_per_channel(call, grad_weight, pass->x, &weights)) {
    fh_emit_scale_channels(call, ACL_DOUBLE, &sums.products, pass->rstd, weights.values);
  }
  fh_emit_per_channel(call, grad_bias, pass->x, &sums.sum);
  return sums;
}

static fh_view add_channels(fh_call *call, const fh_view *x) {
  return fh_add_temporary(call, fh_reduce_type(x->dtype), 1, &x->shape[1]);
}

void fh_emit_batch_gradient(fh_call *call, const fh_view *out, const fh_batch_backward *pass,
                            fh_moment_sums sums, const fh_view *count) {
  const fh_view *x = pass->x;
  fh_view scale = add_channels(call, x), slope = add_channels(call, x);
  fh_view shift = add_channels(call, x);
  fh_emit_batch_norm_coefficients(call, &sums.sum, &sums.products, pass->rstd, pass->weight, count,
                                  &scale, &slope, &shift);
  const fh_view mean = fh_channel_column(pass->mean, x);
  scale = fh_channel_column(&scale, x);
  slope = fh_channel_column(&slope, x);
  shift = fh_channel_column(&shift, x);
  fh_emit_input_gradient(call, out,
                         &(fh_input_gradient){pass->grad, x, &mean, NULL, &scale, &slope, &shift});
}

static void emit_inference_gradient(fh_call *call, const fh_view *out,
                                    const fh_batch_backward *pass) {
  const fh_view *x = pass->x;
  fh_view shaped, scale = *pass->rstd;
  if (!fh_expect_shape_loosely(call, out, x->rank, x->shape, &shaped)) return;
  if (pass->weight) {
    scale = add_channels(call, x);
    fh_emit_scale_channels(call, ACL_DOUBLE, pass->rstd, pass->weight, &scale);
  }
  scale = fh_channel_column(&scale, x);
  fh_emit_scale_channels(call, fh_reduce_type(x->dtype), pass->grad, &scale, &shaped);
}

void fh_plan_batch_norm_backward(fh_call *call, const fh_batch_norm_backward_args *args) {
  const fh_view *x = args->x;
  const fh_view *given_mean = args->training ? args->save_mean : args->running_mean;
  const fh_view *given_var = args->training ? args->save_var : args->running_var;
  fh_per_channel weight, mean, variance;
  if (!fh_expect_shape(call, args->grad_out, x->rank, x->shape) ||
      !expect_given(call, given_mean, given_var, args->training) ||
      !fh_expect_per_channel(call, args->weight, x, &weight) ||
      !fh_expect_per_channel(call, given_mean, x, &mean) ||
      !fh_expect_per_channel(call, given_var, x, &variance)) {
    return;
  }
  const fh_view rstd = fh_emit_rstd(call, variance.values, args->eps), count = add_count(call, x);
  const fh_batch_backward pass = {args->grad_out, x, mean.values, &rstd, weight.values};
  if (args->training || args->grad_weight || args->grad_bias) {
    const fh_moment_sums sums = fh_emit_batch_sums(call, &pass, args->grad_weight, args->grad_bias);
    if (args->training && args->grad_input)
      fh_emit_batch_gradient(call, args->grad_input, &pass, sums, &count);
  }
  if (!args->training && args->grad_input) emit_inference_gradient(call, args->grad_input, &pass);
}
