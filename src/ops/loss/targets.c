#include "ops/loss/targets.h"

#include "ops/loss/reduction.h"
#include "ops/loss/targets.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/reduce.h"

static fh_view emit_counted(fh_call *call, const fh_selection *selection, fh_dtype type,
                            const fh_targets *targets) {
  const fh_view *index = &targets->index;
  const fh_view found = fh_add_temporary(call, selection->tensor->dtype, index->rank, index->shape);
  const fh_view counted = fh_add_temporary(call, type, index->rank, index->shape);
  fh_emit_gather(call, &found, selection);
  fh_emit_keep_counted(call, type, &found, &targets->counts, &counted);
  return counted;
}

bool fh_emit_targets(fh_call *call, fh_targets *targets, const fh_view *scores,
                     const fh_view *target, const fh_view *weight, int64_t ignored) {
  const int rank = scores->rank - 1;
  const fh_dtype type = fh_reduce_type(scores->dtype);
  fh_view classes, weights;
  if (!fh_expect_shape_loosely(call, target, rank, scores->shape, &classes) ||
      (weight && !fh_expect_shape_loosely(call, weight, 1, &scores->shape[rank], &weights))) {
    return false;
  }
  targets->index = fh_add_temporary(call, ACL_INT64, rank, scores->shape);
  targets->counts = fh_add_temporary(call, ACL_BOOL, rank, scores->shape);
  fh_blame(call, &targets->index, target);
  fh_emit_classify_targets(call, &classes, ignored, &targets->index, &targets->counts);
  fh_selection selection;
  if (!weight) {
    targets->weight = fh_add_temporary(call, type, rank, scores->shape);
    fh_emit_keep_counted(call, type, NULL, &targets->counts, &targets->weight);
  } else if (fh_select_on_axis(call, &selection, &weights, 0, &targets->index)) {
    targets->weight = emit_counted(call, &selection, type, targets);
  }
  return fh_call_ok(call);
}

void fh_select_classes(fh_selection *selection, const fh_view *scores, const fh_targets *targets) {
  fh_selection_begin(selection, scores);
  for (int axis = 0; axis + 1 < scores->rank; axis++) {
    fh_selection_append(selection, axis, scores->shape[axis]);
  }
  fh_selection_pick(selection, scores->rank - 1, &targets->index);
}

fh_view fh_emit_class_scores(fh_call *call, const fh_view *scores, const fh_targets *targets) {
  fh_selection selection;
  fh_select_classes(&selection, scores, targets);
  return emit_counted(call, &selection, targets->weight.dtype, targets);
}

fh_view fh_emit_total(fh_call *call, const fh_view *values) {
  const fh_view total = fh_add_temporary(call, ACL_DOUBLE, 0, NULL);
  fh_emit_sum(call, &total, values, NULL, 1);
  return total;
}

void fh_emit_weighted_loss(fh_call *call, const fh_view *out, const fh_view *losses,
                           const fh_view *total_weight, int64_t reduction) {
  fh_view shaped;
  const int rank = reduction == FH_LOSS_NONE ? losses->rank : 0;
  if (!fh_expect_shape_loosely(call, out, rank, losses->shape, &shaped)) return;
  if (reduction == FH_LOSS_NONE) return fh_emit_convert(call, &shaped, losses);
  const fh_view sum = fh_emit_total(call, losses);
  if (reduction == FH_LOSS_SUM) return fh_emit_convert(call, &shaped, &sum);
  fh_emit_divide_totals(call, &sum, total_weight, &shaped);
}
