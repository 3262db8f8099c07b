#include "ops/quantize/parameters.h"

#include "ops/quantize/parameters.ops.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/scan.h"

static fh_view with_rank(fh_view view, int rank) {
  while (view.rank < rank) view = fh_view_insert_axis(&view, view.rank, 1);
  return view;
}

static fh_factor checked(fh_call *call, const fh_view *view, const fh_view *x) {
  fh_view unused;
  return (fh_factor){fh_expect_broadcast(call, view, x->rank, x->shape, &unused), *view};
}

fh_factor fh_along_axis(fh_call *call, const fh_view *parameter, const fh_view *x, int64_t axis) {
  if (!parameter) return (fh_factor){0};
  if (fh_view_count(parameter) == 1) return (fh_factor){true, fh_view_squeeze(parameter)};
  fh_view laid = *parameter;
  int from_front;
  if (laid.rank == 1 && fh_expect_axis(call, "axis", axis, x->rank, &from_front)) {
    laid = with_rank(laid, x->rank - from_front);
  }
  // Clients give a vector leading axes of size 1.
  while (laid.rank > x->rank && laid.shape[0] == 1) laid = fh_view_select(&laid, 0, 0);
  return checked(call, &laid, x);
}

void fh_emit_along_axis(fh_call *call, const fh_quantised *q, const fh_view *x, fh_affine given,
                        int64_t axis) {
  const fh_factor scale = fh_along_axis(call, given.scale, x, axis);
  const fh_factor offset = fh_along_axis(call, given.offset, x, axis);
  fh_emit_quantised(call, q, x,
                    (fh_affine){fh_if_given(&scale), fh_if_given(&offset), given.divides});
}

fh_factor fh_for_each_row(fh_call *call, const fh_view *parameter, const fh_view *x) {
  fh_view rows;
  if (!parameter || !fh_expect_shape_loosely(call, parameter, x->rank - 1, x->shape, &rows)) {
    return (fh_factor){0};
  }
  return (fh_factor){true, with_rank(rows, x->rank)};
}

static fh_view emit_running_sum(fh_call *call, const fh_view *terms) {
  const fh_view sums = fh_add_temporary(call, ACL_INT64, 1, terms->shape);
  fh_emit_scan(call, FH_REDUCE_SUM, &sums, terms, NULL);
  return sums;
}

// A row's group is the number of groups that end at or before it.
fh_groups fh_emit_groups(fh_call *call, const fh_view *index, bool has_sizes, const fh_view *x,
                         int rank) {
  if (!index || !fh_call_ok(call)) return (fh_groups){0};
  if (index->shape[0] == 0) {
    fh_refuse(call, "%s is empty; expected at least one group", fh_name_of(call, index).text);
    return (fh_groups){0};
  }
  if (fh_view_count(x) == 0) return (fh_groups){index->shape[0]};
  const fh_groups groups = {index->shape[0], fh_add_temporary(call, ACL_INT64, rank, x->shape)};
  const int64_t rows = fh_view_count(&groups.of_row);
  const fh_view ends = has_sizes ? emit_running_sum(call, index) : *index;
  const fh_view endings = fh_emit_counts(call, &ends, rows + 1);
  const fh_view early_endings = fh_view_slice(&endings, 0, 0, rows, 1);
  const fh_view ended = emit_running_sum(call, &early_endings);
  fh_view flat;
  if (fh_call_ok(call) && fh_view_reshape(&groups.of_row, 1, &rows, &flat)) {
    fh_emit_cap_index(call, &ended, groups.count - 1, &flat);
  }
  return groups;
}

fh_factor fh_emit_for_each_group(fh_call *call, const fh_view *table, const fh_groups *groups,
                                 const fh_view *x) {
  if (!table || groups->count <= 1) return fh_along_axis(call, table, x, -1);
  const bool has_vectors = table->rank == 2 && table->shape[1] != 1;
  const int64_t shape[] = {groups->count, x->shape[x->rank - 1]};
  fh_view entries;
  if (!fh_expect_shape_loosely(call, table, has_vectors ? 2 : 1, shape, &entries) ||
      fh_view_count(x) == 0) {
    return (fh_factor){0};
  }
  const fh_view taken = with_rank(fh_emit_taken(call, &entries, 0, &groups->of_row), x->rank);
  return checked(call, &taken, x);
}

fh_view fh_emit_smoothed(fh_call *call, const fh_view *x, const fh_factor *factor) {
  if (!factor->is_given) return *x;
  const fh_view smoothed = fh_add_floats_like(call, x);
  fh_emit_rescale(call, x, NULL, &factor->view, NULL, NULL, &smoothed);
  return smoothed;
}

void fh_emit_rescaled(fh_call *call, const fh_view *out, const fh_view *x, const fh_factor *weights,
                      const fh_factor *rows, const fh_factor *bias) {
  const fh_view *added = fh_if_given(bias);
  const bool is_late = added && fh_dtype_is_float(added->dtype);
  fh_emit_rescale(call, x, is_late ? NULL : added, fh_if_given(weights), fh_if_given(rows),
                  is_late ? added : NULL, out);
}
