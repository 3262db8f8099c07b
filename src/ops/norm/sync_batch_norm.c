#include "ops/norm/batch_norm.h"
#include "ops/norm/channels.h"
#include "ops/norm/sync_batch_norm.ops.h"
#include "plan/normalize.h"
#include "plan/tiles.h"

enum { SUM_WORDS = 4 };  // in a channel's two sums

static fh_view add_doubles(fh_call *call, int rank, const int64_t *shape) {
  return fh_add_temporary(call, ACL_DOUBLE, rank, shape);
}

static fh_view emit_total_count(fh_call *call, const fh_view *counts) {
  const fh_view total = add_doubles(call, 0, NULL);
  fh_emit_sum(call, &total, counts, NULL, 1);
  return total;
}

// The sum over the processes of [processes, C] values.
static fh_view emit_gathered(fh_call *call, const fh_view *values) {
  const fh_view rows = fh_channel_rows(values), sums = add_doubles(call, 1, rows.shape);
  fh_emit_sum(call, &sums, &rows, NULL, 1);
  return sums;
}

static void emit_mean_and_invstd(fh_call *call, const fh_view *x, fh_statistics found, double eps,
                                 const fh_view *mean, const fh_view *invstd) {
  const fh_view rstd = fh_emit_rstd(call, &found.variance, eps);
  fh_emit_per_channel(call, mean, x, &found.mean);
  fh_emit_per_channel(call, invstd, x, &rstd);
}

void fh_plan_batch_norm_stats(fh_call *call, const fh_batch_norm_stats_args *args) {
  const fh_view rows = fh_channel_rows(args->x);
  const fh_statistics found = fh_emit_statistics(call, &rows, 1, (double)fh_row_length(&rows, 1));
  emit_mean_and_invstd(call, args->x, found, args->eps, args->mean, args->invstd);
}

void fh_plan_batch_norm_reduce(fh_call *call, const fh_batch_norm_reduce_args *args) {
  const fh_view rows = fh_channel_rows(args->x);
  const fh_view zero = fh_add_number(call, "0", ACL_DOUBLE, fh_number_from_integer(0));
  const fh_moment_sums sums = fh_emit_moments(call, &rows, 1, NULL, &zero);
  fh_emit_per_channel(call, args->sum, args->x, &sums.sum);
  fh_emit_per_channel(call, args->square_sum, args->x, &sums.products);
}

void fh_plan_batch_norm_gather_stats_with_counts(
    fh_call *call, const fh_batch_norm_gather_stats_with_counts_args *args) {
  const fh_view *means = args->mean;
  const int64_t shape[] = {means->shape[0], args->x->shape[1]};
  fh_view counts;
  if (!fh_expect_shape(call, means, 2, shape) || !fh_expect_shape(call, args->invstd, 2, shape) ||
      !fh_expect_shape_loosely(call, args->counts, 2, (int64_t[]){shape[0], 1}, &counts)) {
    return;
  }
  const fh_view total = emit_total_count(call, &counts), shares = add_doubles(call, 2, shape);
  fh_statistics found;
  fh_emit_weigh_means(call, means, &counts, &total, &shares);
  found.mean = emit_gathered(call, &shares);
  fh_emit_weigh_variances(call, means, args->invstd, &counts, &total, &found.mean, args->eps,
                          &shares);
  found.variance = emit_gathered(call, &shares);
  emit_mean_and_invstd(call, means, found, args->eps, args->mean_out, args->invstd_out);
  fh_emit_running_update(call, means, found, &total, args->momentum, args->running_mean,
                         args->running_var);
}

void fh_plan_sync_batch_norm_gather_stats(fh_call *call,
                                          const fh_sync_batch_norm_gather_stats_args *args) {
  const fh_view *sums = args->sum;
  fh_per_channel mean, invstd, running_mean, running_var;
  if (!fh_expect_shape(call, args->square_sum, 2, sums->shape) ||
      !fh_expect_per_channel(call, args->mean_out, sums, &mean) ||
      !fh_expect_per_channel(call, args->invstd_out, sums, &invstd) ||
      !fh_expect_per_channel(call, args->running_mean, sums, &running_mean) ||
      !fh_expect_per_channel(call, args->running_var, sums, &running_var)) {
    return;
  }
  const fh_view total = emit_total_count(call, args->counts);
  const int64_t channels = sums->shape[1], width = fh_slices_per_tile(channels, SUM_WORDS);
  for (int64_t first = 0; first < channels && fh_call_ok(call); first += width) {
    const fh_view some = fh_tile_of(sums, 1, first, width);
    const fh_view some_squares = fh_tile_of(args->square_sum, 1, first, width);
    const fh_view sum = emit_gathered(call, &some), squares = emit_gathered(call, &some_squares);
    fh_view outs[] = {*running_mean.values, *running_var.values, *mean.values, *invstd.values};
    for (size_t i = 0; i < FH_COUNT_OF(outs); i++) outs[i] = fh_tile_of(&outs[i], 0, first, width);
    fh_emit_statistics_from_sums(call, &sum, &squares, &total, &outs[0], &outs[1], args->momentum,
                                 args->eps, &outs[2], &outs[3]);
  }
}

void fh_plan_batch_norm_elemt(fh_call *call, const fh_batch_norm_elemt_args *args) {
  const fh_view *x = args->x;
  fh_per_channel weight, bias, mean, rstd;
  fh_view out;
  if (fh_expect_per_channel(call, args->weight, x, &weight) &&
      fh_expect_per_channel(call, args->bias, x, &bias) &&
      fh_expect_per_channel(call, args->mean, x, &mean) &&
      fh_expect_per_channel(call, args->invstd, x, &rstd) &&
      fh_expect_shape_loosely(call, args->out, x->rank, x->shape, &out)) {
    fh_emit_standardise(call, &out, x, mean.column, rstd.column, weight.column, bias.column);
  }
}

void fh_plan_batch_norm_reduce_backward(fh_call *call,
                                        const fh_batch_norm_reduce_backward_args *args) {
  const fh_view *x = args->x;
  fh_per_channel mean, rstd;
  if (!fh_expect_shape(call, args->grad_out, x->rank, x->shape) ||
      !fh_expect_per_channel(call, args->mean, x, &mean) ||
      !fh_expect_per_channel(call, args->invstd, x, &rstd)) {
    return;
  }
  const fh_batch_backward pass = {args->grad_out, x, mean.values, rstd.values};
  const fh_moment_sums sums = fh_emit_batch_sums(call, &pass, args->grad_weight, args->grad_bias);
  fh_emit_per_channel(call, args->sum_dy, x, &sums.sum);
  fh_emit_per_channel(call, args->sum_dy_xmu, x, &sums.products);
}

void fh_plan_batch_norm_elemt_backward(fh_call *call,
                                       const fh_batch_norm_elemt_backward_args *args) {
  const fh_view *x = args->x;
  fh_per_channel mean, rstd, weight, sum, products;
  if (!fh_expect_shape(call, args->grad_out, x->rank, x->shape) ||
      !fh_expect_per_channel(call, args->mean, x, &mean) ||
      !fh_expect_per_channel(call, args->invstd, x, &rstd) ||
      !fh_expect_per_channel(call, args->weight, x, &weight) ||
      !fh_expect_per_channel(call, args->sum_dy, x, &sum) ||
      !fh_expect_per_channel(call, args->sum_dy_xmu, x, &products)) {
    return;
  }
  const fh_view total = emit_total_count(call, args->counts);
  const fh_batch_backward pass = {args->grad_out, x, mean.values, rstd.values, weight.values};
  fh_emit_batch_gradient(call, args->grad_input, &pass,
                         (fh_moment_sums){*sum.values, *products.values}, &total);
}
