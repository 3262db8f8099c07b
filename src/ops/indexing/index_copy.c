// The operators that overwrite whole slices of one axis.
#include <inttypes.h>

#include "ops/indexing/indexing.ops.h"
#include "ops/indexing/update.h"
#include "plan/expect.h"

void fh_plan_index_copy(fh_call *call, const fh_index_copy_args *args) {
  fh_update update;
  fh_selection selection;
  fh_view shaped;
  if (fh_begin_update(call, args->self, args->out, args->dim, &update) &&
      fh_select_on_axis(call, &selection, &update.target, update.axis, args->index) &&
      fh_expect_shape_loosely(call, args->source, selection.rank, selection.shape, &shaped)) {
    fh_emit_scatter(call, &selection, &shaped);
  }
}

// These indices are on the host, so phase 1 can refuse a bad one.
static bool check_indices(fh_call *call, fh_ints index, int64_t size) {
  for (int64_t i = 0; i < index.count; i++) {
    if (index.values[i] >= -size && index.values[i] < size) continue;
    return fh_refuse(call,
                     "index[%" PRId64 "] is %" PRId64 ", out of range for an axis of size %" PRId64,
                     i, index.values[i], size);
  }
  return true;
}

static void emit_index_fill(fh_call *call, const fh_update *update, const fh_view *index,
                            fh_number value) {
  const fh_view source = fh_add_number(call, "value", update->target.dtype, value);
  fh_emit_scatter_on_axis(call, &update->target, update->axis, index, &source,
                          (fh_indexing){.wraps = true});
}

void fh_plan_index_fill(fh_call *call, const fh_index_fill_args *args) {
  fh_update update;
  if (fh_begin_update(call, args->self, args->out, args->dim, &update)) {
    emit_index_fill(call, &update, args->index, *args->value);
  }
}

void fh_plan_index_fill_tensor(fh_call *call, const fh_index_fill_tensor_args *args) {
  const fh_ints list = args->index;
  fh_update update;
  if (fh_begin_update(call, args->self, args->out, args->dim, &update) &&
      check_indices(call, list, update.target.shape[update.axis])) {
    const fh_view index = fh_add_constant(call, "index", ACL_INT64, list.count, list.values);
    emit_index_fill(call, &update, &index, *args->value);
  }
}

void fh_plan_scatter_nd_update(fh_call *call, const fh_scatter_nd_update_args *args) {
  const fh_view *target = args->var_ref, *indices = args->indices;
  const int last = indices->rank - 1;
  const int64_t picked = indices->shape[last];
  if (!fh_expect_range(call, "the last size of indices", picked, 1, target->rank) ||
      !fh_expect_range(call, "the rank of the updated part", last + target->rank - picked, 0,
                       FH_MAX_RANK)) {
    return;
  }
  fh_selection selection;
  fh_selection_begin(&selection, target);
  for (int i = 0; i < last; i++) fh_selection_append(&selection, FH_WALKS_NONE, indices->shape[i]);
  for (int axis = 0; axis < target->rank; axis++) {
    if (axis >= picked) {
      fh_selection_append(&selection, axis, target->shape[axis]);
    } else {
      const fh_view coordinates = fh_view_select(indices, last, axis);
      fh_selection_pick(&selection, axis, &coordinates);
    }
  }
  fh_view updates;
  if (fh_expect_shape_loosely(call, args->updates, selection.rank, selection.shape, &updates)) {
    fh_emit_scatter(call, &selection, &updates);
  }
}
