#include "plan/indexing.h"

#include "plan/expect.h"

void fh_selection_begin(fh_selection *selection, const fh_view *tensor) {
  selection->tensor = tensor;
  selection->rank = selection->index_count = 0;
  selection->indexing = (fh_indexing){.mode = FH_SCATTER_REPLACE};
}

void fh_selection_append(fh_selection *selection, int axis, int64_t size) {
  selection->indexing.walks[selection->rank] = axis;
  selection->shape[selection->rank++] = size;
}

void fh_selection_pick(fh_selection *selection, int axis, const fh_view *index) {
  selection->indexing.picks[selection->index_count] = axis;
  fh_view *placed = &selection->indices[selection->index_count++];
  *placed = *index;
  // Size-1 axes also go in behind, so that axes can still be appended.
  const int first = selection->rank - index->rank;
  for (int i = 0; i < FH_MAX_RANK; i++) {
    const bool is_its_own = i >= first && i < selection->rank;
    placed->shape[i] = is_its_own ? index->shape[i - first] : 1;
    placed->stride[i] = placed->shape[i] > 1 ? index->stride[i - first] : 0;
  }
}

bool fh_select_on_axis(fh_call *call, fh_selection *selection, const fh_view *tensor, int axis,
                       const fh_view *index) {
  const int rank = tensor->rank - 1 + index->rank;
  if (rank > FH_MAX_RANK) {
    return fh_refuse(call, "%s has rank %d, which gives a result of rank %d; expected at most %d",
                     fh_name_of(call, index).text, index->rank, rank, FH_MAX_RANK);
  }
  fh_selection_begin(selection, tensor);
  for (int i = 0; i < axis; i++) fh_selection_append(selection, i, tensor->shape[i]);
  for (int i = 0; i < index->rank; i++) {
    fh_selection_append(selection, FH_WALKS_NONE, index->shape[i]);
  }
  fh_selection_pick(selection, axis, index);
  for (int i = axis + 1; i < tensor->rank; i++) fh_selection_append(selection, i, tensor->shape[i]);
  return fh_call_ok(call);
}

void fh_select_along(fh_selection *selection, const fh_view *tensor, int axis,
                     const fh_view *index) {
  fh_selection_begin(selection, tensor);
  for (int i = 0; i < index->rank; i++) {
    fh_selection_append(selection, i == axis ? FH_WALKS_NONE : i, index->shape[i]);
  }
  fh_selection_pick(selection, axis, index);
}

// With nothing to move, indices must still be good, unless they broadcast to an empty shape.
static void check_indices(fh_call *call, const fh_selection *selection) {
  for (int i = 0; i < selection->index_count; i++) {
    const fh_view index = fh_selection_index(selection, i);
    if (fh_view_count(&index) == 0) return;
  }
  for (int i = 0; i < selection->index_count; i++) {
    const fh_view index = fh_selection_index(selection, i);
    fh_emit_index_check(call, &index, selection->tensor->shape[selection->indexing.picks[i]],
                        selection->indexing.wraps);
  }
}

static void add_step(fh_call *call, fh_prim prim, const fh_selection *selection,
                     const fh_view *plain, unsigned plain_access, unsigned indexed_access) {
  if (fh_view_count(plain) == 0) return check_indices(call, selection);
  fh_step *step = fh_add_step(call, prim, FH_INDEXING_FIRST_INDEX + selection->index_count, NULL,
                              &selection->indexing, sizeof selection->indexing);
  if (!step) return;
  step->operands[FH_INDEXING_PLAIN] = fh_operand_of(plain, plain_access);
  step->operands[FH_INDEXING_INDEXED] =
      fh_operand_of(selection->tensor, indexed_access | FH_PARTLY);
  for (int i = 0; i < selection->index_count; i++) {
    const fh_view index = fh_selection_index(selection, i);
    step->operands[FH_INDEXING_FIRST_INDEX + i] = fh_reads(&index);
  }
}

void fh_emit_gather(fh_call *call, const fh_view *out, const fh_selection *selection) {
  fh_view plain;
  if (fh_expect_same_dtype(call, out, selection->tensor) &&
      fh_expect_shape_loosely(call, out, selection->rank, selection->shape, &plain)) {
    add_step(call, FH_PRIM_GATHER, selection, &plain, FH_WRITE, FH_READ);
  }
}

void fh_add_scatter_step(fh_call *call, const fh_selection *selection, const fh_view *plain) {
  const bool reads_too = selection->indexing.mode != FH_SCATTER_REPLACE;
  add_step(call, FH_PRIM_SCATTER, selection, plain, FH_READ,
           reads_too ? FH_READ | FH_WRITE : FH_WRITE);
}

fh_view fh_emit_taken(fh_call *call, const fh_view *tensor, int axis, const fh_view *index) {
  fh_selection selection = {0};
  fh_select_on_axis(call, &selection, tensor, axis, index);
  const fh_view taken = fh_add_temporary(call, tensor->dtype, selection.rank, selection.shape);
  if (fh_call_ok(call)) fh_emit_gather(call, &taken, &selection);
  return taken;
}

void fh_emit_take_along(fh_call *call, const fh_view *out, const fh_view *tensor, int axis,
                        const fh_view *index) {
  fh_selection selection;
  fh_select_along(&selection, tensor, axis, index);
  fh_emit_gather(call, out, &selection);
}

// A gather from an axis that repeats one byte.
void fh_emit_index_check(fh_call *call, const fh_view *index, int64_t size, bool wraps) {
  if (fh_view_count(index) == 0) return;
  const fh_view byte = fh_add_number(call, "0", ACL_UINT8, fh_number_from_integer(0));
  const fh_view axis = fh_view_insert_axis(&byte, 0, size);
  const fh_view unused = fh_add_temporary(call, ACL_UINT8, index->rank, index->shape);
  fh_selection selection = {0};
  if (!fh_select_on_axis(call, &selection, &axis, 0, index)) return;
  selection.indexing.wraps = wraps;
  fh_emit_gather(call, &unused, &selection);
}
