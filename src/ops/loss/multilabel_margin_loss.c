#include "ops/loss/multilabel_margin_loss.ops.h"
#include "ops/loss/reduction.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/reduce.h"
#include "plan/scan.h"
#include "plan/tiles.h"

// Each is [N, C]. `listed` and `score` belong to the places of the list of targets, and `x` and
// `mentions` to the classes.
typedef struct {
  fh_view x, mentions, listed, score;
} labels;

static void select_in_rows(fh_selection *selection, const fh_view *rows, const fh_view *index) {
  fh_selection_begin(selection, rows);
  fh_selection_append(selection, 0, rows->shape[0]);
  fh_selection_append(selection, FH_WALKS_NONE, rows->shape[1]);
  fh_selection_pick(selection, 1, index);
}

static labels emit_labels(fh_call *call, const fh_view *x, const fh_view *target) {
  const fh_view least = fh_add_temporary(call, ACL_INT64, 2, x->shape);
  const fh_view index = fh_add_temporary(call, ACL_INT64, 2, x->shape);
  labels found = {*x};
  found.mentions = fh_add_temporary(call, ACL_INT32, 2, x->shape);
  found.listed = fh_add_temporary(call, ACL_INT32, 2, x->shape);
  found.score = fh_add_temporary(call, x->dtype, 2, x->shape);
  fh_blame(call, &index, target);
  fh_emit_scan(call, FH_REDUCE_MIN, &least, target, NULL);
  fh_emit_list_targets(call, target, &least, &index, &found.listed);
  fh_selection selection;
  select_in_rows(&selection, x, &index);
  fh_emit_gather(call, &found.score, &selection);
  fh_emit_zeros(call, &found.mentions);
  select_in_rows(&selection, &found.mentions, &index);
  selection.indexing.mode = FH_SCATTER_ADD;
  fh_emit_scatter(call, &selection, &found.listed);
  return found;
}

// For each place of each list, the sum of its hinges against the other classes.
static fh_view emit_hinges(fh_call *call, const labels *found) {
  const fh_dtype type = fh_reduce_type(found->x.dtype);
  const int64_t classes = found->x.shape[1];
  const fh_view sums = fh_add_temporary(call, type, 2, found->x.shape);
  const fh_view x = fh_view_insert_axis(&found->x, 1, 1);
  const fh_view mentions = fh_view_insert_axis(&found->mentions, 1, 1);
  const int64_t width = fh_slices_per_tile(classes, (double)fh_view_count(&x));
  for (int64_t first = 0; first < classes && fh_call_ok(call); first += width) {
    const int64_t count = fh_min(width, classes - first);
    const fh_view hinges = fh_add_temporary(call, type, 3, (int64_t[]){x.shape[0], count, classes});
    fh_view score = fh_view_slice(&found->score, 1, first, count, 1);
    fh_view listed = fh_view_slice(&found->listed, 1, first, count, 1);
    score = fh_as_column(&score, &hinges);
    listed = fh_as_column(&listed, &hinges);
    fh_emit_hinge(call, type, &score, &listed, &x, &mentions, &hinges);
    const fh_view part = fh_view_slice(&sums, 1, first, count, 1);
    fh_emit_sum(call, &part, &hinges, NULL, 1);
  }
  return sums;
}

void fh_plan_multilabel_margin_loss(fh_call *call, const fh_multilabel_margin_loss_args *args) {
  const fh_view *self = args->self;
  const int64_t shape[] = {self->rank == 2 ? self->shape[0] : 1,
                           self->rank > 0 ? self->shape[self->rank - 1] : 1};
  fh_view x, target, out, marks;
  if (!fh_expect_shape_loosely(call, self, 2, shape, &x) ||
      !fh_expect_shape_loosely(call, args->target, 2, shape, &target) ||
      !fh_expect_shape_loosely(call, args->out, args->reduction == FH_LOSS_NONE, shape, &out) ||
      !fh_expect_range(call, "the number of classes", shape[1], 1, INT32_MAX)) {
    return;
  }
  const labels found = emit_labels(call, &x, &target);
  const fh_view sums = emit_hinges(call, &found);
  const double samples = args->reduction == FH_LOSS_MEAN ? (double)shape[0] : 1;
  fh_emit_sum(call, &out, &sums, NULL, samples * (double)shape[1]);
  // For an empty batch, the client gives isTarget the shape [0].
  if (shape[0] > 0 && fh_expect_shape_loosely(call, args->is_target, 2, shape, &marks)) {
    fh_emit_mark_classes(call, &found.mentions, &marks);
  }
}
