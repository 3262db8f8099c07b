#include <string.h>

#include "base/arith.h"
#include "ops/loss/cross_entropy_loss.ops.h"
#include "ops/loss/reduction.h"
#include "ops/loss/targets.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/reduce.h"
#include "plan/softmax.h"

// The reduction's number, or -1 if the call is refused.
static int64_t expect_options(fh_call *call, const char *reduction, double smoothing,
                              double z_scale) {
  static const char *const names[] = {
      [FH_LOSS_NONE] = "none", [FH_LOSS_MEAN] = "mean", [FH_LOSS_SUM] = "sum"};
  if (!(smoothing >= 0 && smoothing <= 1))
    fh_refuse(call, "labelSmoothing is %g; expected 0 to 1", smoothing);
  if (z_scale != 0) fh_refuse(call, "lseSquareScaleForZloss is %g; only 0 is implemented", z_scale);
  for (size_t i = 0; i < FH_COUNT_OF(names) && fh_call_ok(call); i++) {
    if (strcmp(reduction, names[i]) == 0) return (int64_t)i;
  }
  fh_refuse(call, "reduction is \"%.20s\"; expected \"none\", \"mean\" or \"sum\"", reduction);
  return -1;
}

// `weight` under the shape [C], in `shaped`; or null.
static const fh_view *class_weights(fh_call *call, const fh_view *weight, const fh_view *scores,
                                    fh_view *shaped) {
  return weight && fh_expect_shape_loosely(call, weight, 1, &scores->shape[1], shaped) ? shaped
                                                                                       : NULL;
}

// For each row, the mean over the classes of weight * logProb.
static fh_view emit_weighted_means(fh_call *call, const fh_view *log_probs, const fh_view *weight) {
  const fh_view means = fh_add_temporary(call, log_probs->dtype, 1, log_probs->shape);
  fh_view weights;
  const bool is_weighted = class_weights(call, weight, log_probs, &weights) &&
                           fh_expect_broadcast(call, &weights, 2, log_probs->shape, &weights);
  fh_emit_sum(call, &means, log_probs, is_weighted ? &weights : NULL, (double)log_probs->shape[1]);
  return means;
}

void fh_plan_cross_entropy_loss(fh_call *call, const fh_cross_entropy_loss_args *args) {
  const fh_view *x = args->x;
  const double smoothing = args->label_smoothing;
  if (args->return_zloss) fh_refuse(call, "returnZloss is not implemented; it must be false");
  const int64_t reduction =
      expect_options(call, args->reduction, smoothing, args->lse_square_scale_for_zloss);
  fh_view out;
  fh_targets targets;
  if (!fh_expect_shape_loosely(call, args->log_prob, 2, x->shape, &out) ||
      !fh_emit_targets(call, &targets, x, args->target, args->weight, args->ignore_index)) {
    return;
  }
  // The loss comes from logarithms that have not been rounded to a narrow dtype.
  const fh_dtype type = targets.weight.dtype;
  const fh_view log_probs = out.dtype == type ? out : fh_add_temporary(call, type, 2, x->shape);
  fh_emit_softmax(call, &log_probs, x, true);
  if (out.dtype != type) fh_emit_convert(call, &out, &log_probs);
  const fh_view losses = fh_emit_class_scores(call, &log_probs, &targets);
  const fh_view means =
      smoothing > 0 ? emit_weighted_means(call, &log_probs, args->weight) : losses;
  fh_emit_smooth_likelihood(call, type, &losses, &targets.weight, smoothing > 0 ? &means : NULL,
                            &targets.counts, smoothing, &losses);
  const fh_view total = fh_emit_total(call, &targets.weight);
  fh_emit_weighted_loss(call, args->loss, &losses, &total, reduction);
}

void fh_plan_cross_entropy_loss_grad(fh_call *call, const fh_cross_entropy_loss_grad_args *args) {
  const fh_view *log_probs = args->log_prob;
  const double smoothing = args->label_smoothing, classes = (double)log_probs->shape[1];
  const int64_t reduction =
      expect_options(call, args->reduction, smoothing, args->lse_square_scale_for_zloss);
  fh_view out, grad, shaped;
  fh_targets targets;
  if (!fh_expect_shape_loosely(call, args->grad_x, 2, log_probs->shape, &out) ||
      !fh_expect_shape_loosely(call, args->grad_loss, reduction == FH_LOSS_NONE, out.shape,
                               &grad) ||
      !fh_emit_targets(call, &targets, log_probs, args->target, args->weight, args->ignore_index)) {
    return;
  }
  const fh_dtype type = targets.weight.dtype;
  const fh_view *weights = class_weights(call, smoothing > 0 ? args->weight : NULL, &out, &shaped);
  const fh_view total = fh_emit_total(call, &targets.weight),
                mean_weight = fh_add_temporary(call, type, 0, NULL);
  if (weights) fh_emit_sum(call, &mean_weight, weights, NULL, classes);
  const fh_per_row mass = fh_add_per_row(call, type, &out, 1),
                   spread = fh_add_per_row(call, type, &out, 1);
  const fh_view peak = fh_add_temporary(call, type, 1, out.shape);
  fh_emit_share_entropy_gradient(call, type, &grad, reduction == FH_LOSS_MEAN ? &total : NULL,
                                 &targets.weight, weights ? &mean_weight : NULL, &targets.counts,
                                 smoothing, classes, &mass.values, &spread.values, &peak);

  const fh_view picked = fh_emit_class_scores(call, log_probs, &targets);
  const fh_view at_targets = fh_add_temporary(call, out.dtype, 1, out.shape);
  fh_emit_entropy_gradient_at_target(call, type, &picked, &mass.values, &spread.values,
                                     &targets.weight, &peak, &at_targets);
  fh_emit_entropy_gradient(call, type, log_probs, &mass.column, &spread.column, weights, &out);
  fh_selection selection;
  fh_select_classes(&selection, &out, &targets);
  fh_emit_scatter(call, &selection, &at_targets);
}
