#include <string.h>

#include "ops/norm/channels.h"
#include "ops/norm/group_norm.ops.h"
#include "ops/norm/group_norm_swish.ops.h"
#include "plan/normalize.h"
#include "plan/reduce.h"

static bool expect_channels_first(fh_call *call, const char *format) {
  return strcmp(format, "NCHW") == 0 ||
         fh_refuse(call, "dataFormat is \"%.20s\"; only \"NCHW\" is implemented", format);
}

void fh_plan_group_norm_swish(fh_call *call, const fh_group_norm_swish_args *args) {
  const fh_view *x = args->x;
  const fh_dtype type = fh_reduce_type(x->dtype);
  fh_view out;
  if (!expect_channels_first(call, args->data_format) ||
      !fh_expect_shape_loosely(call, args->out, x->rank, x->shape, &out)) {
    return;
  }
  const fh_view y =
      args->activate_swish && out.dtype != type ? fh_add_temporary_like(call, type, x) : out;
  fh_plan_group_norm(call, &(fh_group_norm_args){x, args->gamma, args->beta, x->shape[0],
                                                 x->shape[1], fh_row_length(x, 2), args->groups,
                                                 args->eps, &y, args->mean, args->rstd});
  if (args->activate_swish) fh_emit_scaled_swish(call, type, &y, args->swish_scale, &out);
}

void fh_plan_group_norm_silu(fh_call *call, const fh_group_norm_silu_args *args) {
  fh_plan_group_norm_swish(
      call, &(fh_group_norm_swish_args){args->x, args->gamma, args->beta, args->groups, "NCHW",
                                        args->eps, true, 1, args->out, args->mean, args->rstd});
}

void fh_plan_group_norm_swish_grad(fh_call *call, const fh_group_norm_swish_grad_args *args) {
  const fh_view *x = args->x;
  const int64_t groups = args->groups;
  if (!expect_channels_first(call, args->data_format) || !fh_expect_groups(call, x, groups) ||
      !fh_expect_shape(call, args->dy, x->rank, x->shape)) {
    return;
  }
  const fh_view y = fh_add_temporary_like(call, fh_reduce_type(x->dtype), x);
  fh_view input, out, mean, rstd, weight, bias;
  if (!fh_expect_grouped(call, x, x, groups, &input) ||
      !fh_expect_grouped(call, &y, x, groups, &out) ||
      !fh_expect_per_group(call, args->mean, &input, &mean) ||
      !fh_expect_per_group(call, args->rstd, &input, &rstd) ||
      !fh_expect_grouped_channels(call, args->gamma, x, groups, &weight) ||
      !fh_expect_grouped_channels(call, args->beta, x, groups, &bias)) {
    return;
  }
  fh_emit_standardise(call, &out, &input, &mean, &rstd, &weight, &bias);
  fh_emit_scaled_swish_slope(call, y.dtype, args->dy, &y, args->swish_scale, &y);
  fh_plan_group_norm_backward(
      call, &(fh_group_norm_backward_args){&y, x, args->mean, args->rstd, args->gamma, x->shape[0],
                                           x->shape[1], fh_row_length(x, 2), groups,
                                           .grad_input = args->dx, args->dgamma, args->dbeta});
}
