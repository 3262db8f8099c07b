#include "ops/loss/multilabel_margin_loss.ops.h"
#include "ops/loss/reduction.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/reduce.h"
#include "plan/scan.h"
#include "plan/tiles.h"

enum { FEW_CLASSES = 32 };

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

// Gives each place of each list the sum of its hinges against the other classes.
static void emit_hinge_sums(fh_call *call, const fh_view *sums, const labels *found) {
  const int64_t samples = found->x.shape[0], classes = found->x.shape[1];
  const fh_view x = fh_view_insert_axis(&found->x, 1, 1);
  const fh_view mentions = fh_view_insert_axis(&found->mentions, 1, 1);
  const int64_t width = fh_min(classes, fh_slices_per_tile(classes, (double)(samples * classes)));
  const fh_view pairs = fh_view_insert_axis(&found->x, 1, width);
  const fh_view room = fh_add_temporary_like(call, sums->dtype, &pairs);
  for (int64_t first = 0; first < classes && fh_call_ok(call); first += width) {
    const fh_view part = fh_tile_of(sums, 1, first, width);
    const fh_view hinges = fh_tile_of(&room, 1, 0, part.shape[1]);
    fh_view score = fh_tile_of(&found->score, 1, first, width);
    fh_view listed = fh_tile_of(&found->listed, 1, first, width);
    score = fh_as_column(&score, &hinges);
    listed = fh_as_column(&listed, &hinges);
    fh_emit_hinge(call, sums->dtype, &score, &listed, &x, &mentions, &hinges);
    fh_emit_sum(call, &part, &hinges, NULL, 1);
  }
}

// Where classes are few, vectors span the samples, of which a cacheful are taken at a time.
static fh_view emit_hinges(fh_call *call, const labels *found) {
  const int64_t samples = found->x.shape[0], classes = found->x.shape[1];
  const fh_dtype type = fh_reduce_type(found->x.dtype);
  if (classes > FEW_CLASSES) {
    const fh_view sums = fh_add_like(call, type, &found->x);
    emit_hinge_sums(call, &sums, found);
    return sums;
  }
  const fh_view by_class = fh_add_temporary(call, type, 2, (int64_t[]){classes, samples});
  const fh_view sums = fh_view_transpose(&by_class, 0, 1);
  const int64_t height = fh_slices_per_tile(samples, (double)(classes * classes));
  for (int64_t first = 0; first < samples && fh_call_ok(call); first += height) {
    labels some = *found;
    fh_view *const views[] = {&some.x, &some.mentions, &some.listed, &some.score};
    for (size_t i = 0; i < FH_COUNT_OF(views); i++) {
      const fh_view tile = fh_tile_of(views[i], 0, first, height);
      *views[i] = fh_emit_dense_along(call, &tile, 0);
    }
    const fh_view part = fh_tile_of(&sums, 0, first, height);
    emit_hinge_sums(call, &part, &some);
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
