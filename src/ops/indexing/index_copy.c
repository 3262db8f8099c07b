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
