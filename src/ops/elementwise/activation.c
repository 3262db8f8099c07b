#include "ops/elementwise/activation.ops.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/reduce.h"

void fh_plan_log_sigmoid_forward(fh_call *call, const fh_log_sigmoid_forward_args *args) {
  fh_plan_log_sigmoid(call, &(fh_log_sigmoid_args){args->self, args->out});
}

void fh_plan_log_sigmoid_backward(fh_call *call, const fh_log_sigmoid_backward_args *args) {
  fh_emit_log_sigmoid_gradient(call, args->grad_output, args->self, args->grad_input);
}

// Lays weights of rank 1 along the channels of `x`.
static fh_view along_channels(const fh_view *weight, const fh_view *x) {
  fh_view laid = *weight;
  if (weight->rank == 1 && x->rank == 0) return fh_view_squeeze(weight);
  while (weight->rank == 1 && laid.rank < x->rank - 1) laid = fh_view_insert_axis(&laid, 1, 1);
  return laid;
}

void fh_plan_prelu(fh_call *call, const fh_prelu_args *args) {
  fh_view weight = along_channels(args->weight, args->self);
  if (!fh_expect_broadcast(call, &weight, args->self->rank, args->self->shape, &weight)) return;
  fh_emit_prelu(call, args->self, &weight, args->out);
}

void fh_plan_prelu_backward(fh_call *call, const fh_prelu_backward_args *args) {
  const fh_view *x = args->self;
  const bool is_shared = fh_view_count(args->weight) == 1 || x->rank < 2;
  const int rank = is_shared ? 0 : 1;
  fh_view weight, grad_weight;
  if (!fh_expect_shape_loosely(call, args->weight, rank, &x->shape[1], &weight) ||
      !fh_expect_shape_loosely(call, args->grad_weight, rank, &x->shape[1], &grad_weight) ||
      !fh_expect_shape(call, args->grad_input, x->rank, x->shape)) {
    return;
  }
  weight = along_channels(&weight, x);
  const fh_dtype type = fh_compute_type(fh_promote(x->dtype, args->grad_output->dtype));
  fh_view terms = fh_add_temporary(call, type, x->rank, x->shape);
  fh_emit_prelu_gradients(call, type, args->grad_output, x, &weight, args->grad_input, &terms);
  if (!is_shared) terms = fh_view_move_axis(&terms, 1, 0);
  fh_emit_sum(call, &grad_weight, &terms, NULL, 1);
}
