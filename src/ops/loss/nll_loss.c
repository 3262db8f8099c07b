#include "ops/loss/nll_loss.ops.h"
#include "ops/loss/reduction.h"
#include "ops/loss/targets.h"
#include "plan/convert.h"
#include "plan/expect.h"

static fh_view with_classes_last(const fh_view *scores) {
  return scores->rank > 2 ? fh_view_move_axis(scores, 1, scores->rank - 1) : *scores;
}

void fh_plan_nll_loss(fh_call *call, const fh_nll_loss_args *args) {
  const fh_view scores = with_classes_last(args->self);
  fh_targets targets;
  fh_view total_out;
  if (!fh_expect_shape_loosely(call, args->total_weight, 0, NULL, &total_out) ||
      !fh_emit_targets(call, &targets, &scores, args->target, args->weight, args->ignore_index)) {
    return;
  }
  const fh_view losses = fh_emit_class_scores(call, &scores, &targets);
  fh_emit_weigh_likelihood(call, losses.dtype, &losses, &targets.weight, &losses);
  const fh_view total = fh_emit_total(call, &targets.weight);
  fh_emit_weighted_loss(call, args->out, &losses, &total, args->reduction);
  // PyTorch gives no total for a batch that it does not reduce.
  if (args->reduction == FH_LOSS_NONE && scores.rank > 1) return fh_emit_zeros(call, &total_out);
  fh_emit_convert(call, &total_out, &total);
}

void fh_plan_nll_loss_backward(fh_call *call, const fh_nll_loss_backward_args *args) {
  const fh_view *self = args->self;
  fh_view out, grad, total;
  if (!fh_expect_shape_loosely(call, args->grad_input, self->rank, self->shape, &out)) return;
  const fh_view scores = with_classes_last(&out);
  const int rank = scores.rank - 1, grad_rank = args->reduction == FH_LOSS_NONE ? rank : 0;
  fh_targets targets;
  if (!fh_expect_shape_loosely(call, args->grad_output, grad_rank, scores.shape, &grad) ||
      !fh_expect_shape_loosely(call, args->total_weight, 0, NULL, &total) ||
      !fh_emit_targets(call, &targets, &scores, args->target, args->weight, args->ignore_index)) {
    return;
  }
  const fh_view values = fh_add_temporary(call, out.dtype, rank, scores.shape);
  fh_emit_spread_likelihood_gradient(call, targets.weight.dtype, &grad, &targets.weight,
                                     args->reduction == FH_LOSS_MEAN ? &total : NULL,
                                     &targets.counts, &values);
  fh_emit_zeros(call, &out);
  fh_selection selection;
  fh_select_classes(&selection, &scores, &targets);
  fh_emit_scatter(call, &selection, &values);
}
