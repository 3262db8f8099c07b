// Every use of fh_emit_scatter becomes one that a primitive takes.
#include <string.h>

#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/sparse_gemm.h"

enum {
  SHORTEST_SUMMED_ROW = 8,
  MOST_ROWS_PER_TERM = 1024,  // sparse_gemm looks at every row, if only briefly
  SPARSE_RATIO = 16,          // of a tensor to a selection that is better widened by itself
};

static fh_view emit_merged(fh_call *call, const fh_view *view, int first, int count) {
  int64_t shape[FH_MAX_RANK];
  memcpy(shape, view->shape, sizeof shape);
  for (int axis = first + 1; axis < first + count; axis++) shape[first] *= view->shape[axis];
  for (int axis = first + count; axis < view->rank; axis++) {
    shape[axis - count + 1] = view->shape[axis];
  }
  return fh_emit_reshaped(call, view, view->rank - count + 1, shape);
}

// The primitive takes at most one axis that walks none.
static void merge_unwalked_axes(fh_call *call, fh_selection *selection, fh_view *plain) {
  int first = 0, count = 0;
  for (int axis = selection->rank - 1; axis >= 0; axis--) {
    if (selection->indexing.walks[axis] == FH_WALKS_NONE) first = axis, count++;
  }
  if (count < 2) return;
  for (int i = 0; i < selection->index_count; i++) {
    const fh_view given = fh_selection_index(selection, i);
    fh_view spread = given;
    memcpy(spread.shape + first, plain->shape + first, count * sizeof *spread.shape);
    selection->indices[i] = emit_merged(call, &spread, first, count);
    // A fault should name the argument, and not a copy of it.
    if (selection->indices[i].slot == given.slot) continue;
    fh_emit_index_check(call, &given, selection->tensor->shape[selection->indexing.picks[i]],
                        selection->indexing.wraps);
  }
  *plain = emit_merged(call, plain, first, count);
  selection->rank = plain->rank;
  memcpy(selection->shape, plain->shape, sizeof selection->shape);
  for (int axis = first + 1; axis < selection->rank; axis++) {
    selection->indexing.walks[axis] = selection->indexing.walks[axis + count - 1];
  }
}

// If one list of indices picks contiguous rows, gives the step that adds them.
static bool emit_row_sums(fh_call *call, const fh_selection *selection, const fh_view *plain) {
  const int32_t *walks = selection->indexing.walks;
  const int picked = selection->indexing.picks[0], last = plain->rank - 1;
  const fh_view index = fh_selection_index(selection, 0);
  if (selection->index_count != 1 || selection->tensor->rank != plain->rank) return false;
  fh_view target = *selection->tensor;
  for (int axis = 0; axis <= last; axis++) {
    if (axis == picked) continue;
    if (walks[axis] != axis || (index.shape[axis] > 1 && index.stride[axis] != 0)) return false;
    target.shape[axis] = plain->shape[axis];
  }
  const int64_t terms = plain->shape[picked];
  if (picked == last || plain->shape[last] < SHORTEST_SUMMED_ROW || target.stride[last] != 1 ||
      plain->stride[last] != 1 || target.shape[picked] / MOST_ROWS_PER_TERM > terms) {
    return false;
  }
  const fh_view to = {index.slot, index.dtype, 1, index.offset, {terms}, {index.stride[picked]}};
  const fh_view out = fh_view_move_axis(&target, picked, last - 1);
  const fh_view source = fh_view_move_axis(plain, picked, last - 1);
  const fh_negative_rule rule = selection->indexing.wraps ? FH_NEGATIVE_WRAPS : FH_NEGATIVE_IS_BAD;
  fh_emit_sparse_gemm(call, &out, (fh_sparse_terms){&source, &to, &out, .negative = rule});
  return true;
}

// Carries the selected elements, and no others, between two tensors of one shape.
static void emit_transfer(fh_call *call, fh_selection selection, const fh_view *to,
                          const fh_view *from) {
  const fh_view taken = fh_add_temporary(call, from->dtype, selection.rank, selection.shape);
  selection.indexing.mode = FH_SCATTER_REPLACE;
  selection.tensor = from;
  fh_emit_gather(call, &taken, &selection);
  const fh_view converted = fh_emit_as(call, &taken, to->dtype);
  selection.tensor = to;
  fh_add_scatter_step(call, &selection, &converted);
}

// Duplicates accumulate in FLOAT, and are rounded once.
static void emit_widened(fh_call *call, fh_selection selection, const fh_view *plain) {
  const fh_view *narrow = selection.tensor;
  const fh_view wide = fh_add_temporary(call, ACL_FLOAT, narrow->rank, narrow->shape);
  const bool is_sparse = fh_view_count(plain) * SPARSE_RATIO < fh_view_count(narrow);
  is_sparse ? emit_transfer(call, selection, &wide, narrow) : fh_emit_convert(call, &wide, narrow);
  const fh_view source = fh_emit_as(call, plain, ACL_FLOAT);
  selection.tensor = &wide;
  fh_add_scatter_step(call, &selection, &source);
  is_sparse ? emit_transfer(call, selection, narrow, &wide) : fh_emit_convert(call, narrow, &wide);
}

static void emit_by_parts(fh_call *call, fh_selection selection, const fh_view *plain) {
  const fh_view *whole = selection.tensor;
  if (selection.indexing.mode != FH_SCATTER_ADD) {
    fh_refuse(call, "%s is complex, for which only replacing and adding are implemented",
              fh_name_of(call, whole).text);
  }
  for (int part = 0; part < 2; part++) {
    const fh_view target = fh_complex_part(whole, part), source = fh_complex_part(plain, part);
    selection.tensor = &target;
    fh_emit_scatter(call, &selection, &source);
  }
}

static void emit_combining(fh_call *call, fh_selection *selection, const fh_view *plain) {
  fh_scatter_mode *mode = &selection->indexing.mode;
  const fh_dtype dtype = plain->dtype;
  if (fh_dtype_is_complex(dtype)) return emit_by_parts(call, *selection, plain);
  if (*mode == FH_SCATTER_ADD && fh_dtype_in(dtype, FH_REALS) &&
      emit_row_sums(call, selection, plain)) {
    return;
  }
  if (fh_dtype_in(dtype, FH_HALVES | FH_FP8S)) {
    return emit_widened(call, *selection, plain);
  }
  if (dtype == ACL_BOOL && *mode == FH_SCATTER_ADD) *mode = FH_SCATTER_MAXIMUM;
  if (dtype == ACL_BOOL && *mode == FH_SCATTER_MULTIPLY) *mode = FH_SCATTER_MINIMUM;
  fh_add_scatter_step(call, selection, plain);
}

void fh_emit_scatter(fh_call *call, const fh_selection *selection, const fh_view *source) {
  fh_view plain;
  if (!fh_expect_same_dtype(call, source, selection->tensor) ||
      !fh_expect_broadcast(call, source, selection->rank, selection->shape, &plain) ||
      !fh_expect_countable(call, &plain)) {
    return;
  }
  if (fh_view_count(&plain) == 0) return fh_add_scatter_step(call, selection, &plain);
  fh_selection merged = *selection;
  merge_unwalked_axes(call, &merged, &plain);
  if (merged.indexing.mode == FH_SCATTER_REPLACE) {
    fh_add_scatter_step(call, &merged, &plain);
  } else {
    emit_combining(call, &merged, &plain);
  }
}

void fh_emit_scatter_on_axis(fh_call *call, const fh_view *tensor, int axis, const fh_view *index,
                             const fh_view *source, fh_indexing how) {
  fh_selection selection;
  if (!fh_select_on_axis(call, &selection, tensor, axis, index)) return;
  selection.indexing.mode = how.mode;
  selection.indexing.wraps = how.wraps;
  fh_emit_scatter(call, &selection, source);
}

fh_view fh_emit_counts(fh_call *call, const fh_view *index, int64_t size) {
  const fh_view counts = fh_add_temporary(call, ACL_INT64, 1, &size);
  const fh_view one = fh_add_number(call, "1", ACL_INT64, fh_number_from_integer(1));
  fh_emit_zeros(call, &counts);
  fh_emit_scatter_on_axis(call, &counts, 0, index, &one, (fh_indexing){.mode = FH_SCATTER_ADD});
  return counts;
}
