// Equal items are brought together by sorting, and each run of them is then one result.
#include "ops/indexing/running.h"
#include "ops/sorting/unique.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/mask.h"
#include "plan/reduce.h"
#include "plan/sort.h"

enum { NO_DIM = 1000 };

// The last two may be null.
typedef struct {
  const fh_view *values, *inverse, *counts;
} outputs;

// Marks each element, but the first, that differs from the one before it on `axis`.
static fh_view emit_changes(fh_call *call, const fh_view *items, int axis) {
  const int64_t rest = items->shape[axis] - 1;
  const fh_view changes = fh_add_like(call, ACL_BOOL, items);
  const fh_view head = fh_view_slice(&changes, axis, 0, 1, 1);
  const fh_view tail = fh_view_slice(&changes, axis, 1, rest, 1);
  const fh_view later = fh_view_slice(items, axis, 1, rest, 1);
  const fh_view earlier = fh_view_slice(items, axis, 0, rest, 1);
  fh_emit_zeros(call, &head);
  fh_emit_mark_changes(call, fh_compute_type(items->dtype), &later, &earlier, &tail);
  return changes;
}

// Marks each slice on `axis`, but the first, that differs from the one before it.
static fh_view emit_slice_changes(fh_call *call, const fh_view *items, int axis) {
  const fh_view changes = emit_changes(call, items, axis);
  if (items->rank == 1) return changes;
  const fh_view slices = fh_view_move_axis(&changes, axis, 0);
  const fh_view any = fh_add_temporary(call, ACL_BOOL, 1, slices.shape);
  fh_emit_reduce(call, &any, &slices, NULL, (fh_reduce_params){FH_REDUCE_MAX, ACL_INT64});
  return any;
}

// Undoes a sort along the last axis.
static void emit_unsorted(fh_call *call, const fh_view *out, const fh_view *sorted,
                          const fh_view *order) {
  fh_selection selection;
  fh_select_along(&selection, out, out->rank - 1, order);
  fh_emit_scatter(call, &selection, sorted);
}

// The lexicographic order of the slices on `axis`.
static fh_view emit_order(fh_call *call, const fh_view *self, int axis) {
  const int64_t count = self->shape[axis];
  const fh_view order = fh_add_temporary(call, ACL_INT64, 1, &count);
  const fh_view moved = fh_view_move_axis(self, axis, 0);
  const fh_view rows =
      fh_emit_reshaped(call, &moved, 2, (int64_t[]){count, fh_view_count(self) / count});
  if (rows.shape[1] == 1) {
    const fh_view keys = fh_view_select(&rows, 1, 0);
    fh_emit_sort(call, &order, &keys, (fh_sort_params){0});
  } else if (fh_expect_range(call, "the size of self on dim", count, 1, INT32_MAX)) {
    fh_emit_sort_slices(call, &order, &rows);
  }
  return order;
}

// `order` is what has sorted the items, or null.
static void emit_runs(fh_call *call, const fh_view *items, int axis, const fh_view *order,
                      outputs out) {
  const fh_view changes = emit_slice_changes(call, items, axis);
  if (out.inverse || out.counts) {
    const fh_view runs = fh_emit_running_sums(call, &changes);
    if (out.inverse) {
      const fh_view inverse = order ? fh_add_like(call, ACL_INT64, &runs) : runs;
      if (order) emit_unsorted(call, &inverse, &runs, order);
      fh_emit_copy_reshaped(call, out.inverse, &inverse);
    }
    if (out.counts) {
      const fh_view counts = fh_emit_counts(call, &runs, runs.shape[0]);
      const fh_view occurs = fh_emit_as(call, &counts, ACL_BOOL);
      fh_emit_selected(call, out.counts, &counts, &occurs);
    }
  }
  const fh_view first = fh_view_select(&changes, 0, 0);
  fh_emit_fill(call, &first, fh_number_from_integer(1));
  fh_emit_selected_slices(call, out.values, items, axis, &changes);
}

static void emit_no_runs(fh_call *call, int axis, outputs out) {
  const fh_view found = fh_add_found_size(call, out.values, axis);
  fh_emit_zeros(call, &found);
  if (!out.counts) return;
  const fh_view counted = fh_add_found_size(call, out.counts, 0);
  fh_emit_zeros(call, &counted);
}

static void plan_unique(fh_call *call, const fh_view *items, int axis, bool sorts, outputs out) {
  const int64_t count = items->shape[axis];
  if (!fh_expect_same_dtype(call, out.values, items) ||
      !fh_expect_shape(call, out.values, items->rank, items->shape) ||
      (out.counts && !fh_expect_shape(call, out.counts, 1, &count))) {
    return;
  }
  if (count == 0) return emit_no_runs(call, axis, out);
  if (fh_view_count(items) == 0) {
    fh_refuse(call, "self has shape %s; expected no empty axis but dim", fh_shape_text(items).text);
    return;
  }
  if (!sorts) return emit_runs(call, items, axis, NULL, out);
  const fh_view order = emit_order(call, items, axis);
  const fh_view sorted = fh_emit_taken(call, items, axis, &order);
  emit_runs(call, &sorted, axis, &order, out);
}

static void plan_elements(fh_call *call, const fh_view *self, bool sorts, outputs out) {
  fh_view unused;
  if (!fh_expect_same_dtype(call, out.values, self) ||
      (out.inverse &&
       !fh_expect_shape_loosely(call, out.inverse, self->rank, self->shape, &unused))) {
    return;
  }
  const fh_view flat = fh_emit_flat(call, self);
  plan_unique(call, &flat, 0, sorts, out);
}

static void plan_slices(fh_call *call, const fh_view *self, int64_t dim, bool sorts, outputs out) {
  int axis;
  if (fh_expect_range(call, "the rank of self", self->rank, 1, FH_MAX_RANK) &&
      fh_expect_axis(call, "dim", dim, self->rank, &axis) &&
      (!out.inverse || fh_expect_shape(call, out.inverse, 1, &self->shape[axis]))) {
    plan_unique(call, self, axis, sorts, out);
  }
}

void fh_plan_unique(fh_call *call, const fh_unique_args *args) {
  plan_elements(call, args->self, true, (outputs){args->value_out, args->inverse_out});
}

void fh_plan_unique2(fh_call *call, const fh_unique2_args *args) {
  plan_elements(call, args->self, true,
                (outputs){args->value_out, args->inverse_out, args->counts_out});
}

void fh_plan_unique_dim(fh_call *call, const fh_unique_dim_args *args) {
  plan_slices(call, args->self, args->dim, true,
              (outputs){args->value_out, args->inverse_out, args->counts_out});
}

void fh_plan_unique_consecutive(fh_call *call, const fh_unique_consecutive_args *args) {
  const outputs out = {args->value_out, args->inverse_out, args->counts_out};
  args->dim == NO_DIM ? plan_elements(call, args->self, false, out)
                      : plan_slices(call, args->self, args->dim, false, out);
}
