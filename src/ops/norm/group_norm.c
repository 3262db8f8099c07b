#include "ops/norm/channels.h"
#include "ops/norm/group_norm.ops.h"
#include "plan/convert.h"
#include "plan/moments.h"
#include "plan/normalize.h"

static bool expect_sizes(fh_call *call, const fh_view *x, int64_t batch, int64_t channels,
                         int64_t area) {
  fh_expect_range(call, "N", batch, x->shape[0], x->shape[0]);
  fh_expect_range(call, "C", channels, x->shape[1], x->shape[1]);
  return fh_expect_range(call, "HxW", area, fh_row_length(x, 2), fh_row_length(x, 2));
}

void fh_plan_group_norm(fh_call *call, const fh_group_norm_args *args) {
  const fh_view *x = args->x;
  const int64_t groups = args->groups;
  if (!expect_sizes(call, x, args->n, args->c, args->hx_w) || !fh_expect_groups(call, x, groups))
    return;
  fh_view input, weight, bias, out;
  const fh_norm norm = {fh_expect_grouped(call, x, x, groups, &input),
                        fh_expect_grouped_channels(call, args->gamma, x, groups, &weight),
                        fh_expect_grouped_channels(call, args->beta, x, groups, &bias),
                        fh_expect_grouped(call, args->out, x, groups, &out),
                        args->mean,
                        args->rstd};
  if (!fh_call_ok(call)) return;
  fh_emit_normalize(call, &norm, (fh_normalize_params){x->rank - 1, true, args->eps});
}

// Views of the first three axes, [N, G, C / G], are what the sums of each channel have.
static fh_view per_channel(const fh_view *grouped) {
  fh_view channels = *grouped;
  channels.rank = 3;
  return channels;
}

// out = the sum over the batch of sums * factor, which may be null.
static void emit_batch_sum(fh_call *call, const fh_view *out, const fh_view *sums,
                           const fh_view *factor) {
  const fh_view channels = per_channel(out), totals = fh_view_select(&channels, 0, 0);
  const fh_view terms = fh_view_move_axis(sums, 0, 2);
  fh_view factors;
  if (factor) {
    fh_view_broadcast(factor, 3, sums->shape, &factors);
    factors = fh_view_move_axis(&factors, 0, 2);
  }
  fh_emit_reduce(call, &totals, &terms, factor ? &factors : NULL,
                 (fh_reduce_params){FH_REDUCE_SUM, ACL_DOUBLE, 1});
}

// The views are grouped; the mean and the rstd are columns.
static void emit_grad_input(fh_call *call, const fh_norm_gradients *norm, fh_moment_sums sums) {
  const fh_view *x = norm->input;
  const fh_dtype type = fh_reduce_type(x->dtype);
  const fh_view rstd = per_channel(norm->rstd);
  const fh_view gamma = per_channel(norm->weight ? norm->weight : norm->rstd);
  fh_emit_weigh_channel_sums(call, &sums.sum, &sums.products, &rstd, norm->weight ? &gamma : NULL,
                             (double)fh_row_length(x, 2), &sums.sum, &sums.products);
  const fh_per_row shift = fh_add_per_row(call, type, x, 2),
                   slope = fh_add_per_row(call, type, x, 2);
  const fh_reduce_params sum = {FH_REDUCE_SUM, ACL_DOUBLE, 1};
  fh_emit_reduce(call, &shift.values, &sums.sum, NULL, sum);
  fh_emit_reduce(call, &slope.values, &sums.products, NULL, sum);
  const fh_input_gradient terms = {
      norm->grad, x, norm->mean, norm->weight, norm->rstd, &slope.column, &shift.column};
  fh_emit_input_gradient(call, norm->grad_input, &terms);
}

void fh_plan_group_norm_backward(fh_call *call, const fh_group_norm_backward_args *args) {
  const fh_view *x = args->x;
  const int64_t groups = args->groups;
  if (!expect_sizes(call, x, args->n, args->c, args->hx_w) || !fh_expect_groups(call, x, groups))
    return;
  fh_view grad, input, mean, rstd, weight, grad_input, grad_weight, grad_bias;
  const fh_norm_gradients norm = {
      fh_expect_grouped(call, args->grad_out, x, groups, &grad),
      fh_expect_grouped(call, x, x, groups, &input),
      &mean,
      &rstd,
      fh_expect_grouped_channels(call, args->gamma, x, groups, &weight),
      fh_expect_grouped(call, args->grad_input, x, groups, &grad_input),
      fh_expect_grouped_channels(call, args->grad_gamma, x, groups, &grad_weight),
      fh_expect_grouped_channels(call, args->grad_beta, x, groups, &grad_bias)};
  if (!fh_call_ok(call) || !fh_expect_per_group(call, args->mean, &input, &mean) ||
      !fh_expect_per_group(call, args->rstd, &input, &rstd)) {
    return;
  }
  const fh_view means = per_channel(&mean), rstds = per_channel(&rstd);
  const fh_moment_sums sums = fh_emit_moments(call, &input, 3, &grad, &means);
  if (!fh_call_ok(call)) return;
  if (norm.grad_weight && fh_view_count(x) == 0) {
    fh_emit_zeros(call, &grad_weight);
  } else if (norm.grad_weight) {
    emit_batch_sum(call, &grad_weight, &sums.products, &rstds);
  }
  if (norm.grad_bias) emit_batch_sum(call, &grad_bias, &sums.sum, NULL);
  if (norm.grad_input) emit_grad_input(call, &norm, sums);
}
