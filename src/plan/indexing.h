// Building gather and scatter steps (prim/indexing.h).
#pragma once

#include "plan/call.h"
#include "prim/indexing.h"

// Some elements of a tensor, laid out in a shape of their own. Its axes are appended from the
// front, and the caller keeps their number within FH_MAX_RANK.
typedef struct {
  const fh_view *tensor;
  int rank;
  int64_t shape[FH_MAX_RANK];
  fh_indexing indexing;
  int index_count;
  fh_view indices[FH_MAX_RANK];
} fh_selection;

void fh_selection_begin(fh_selection *selection, const fh_view *tensor);

// Appends an axis that walks the first `size` places of the tensor's `axis`, or FH_WALKS_NONE.
void fh_selection_append(fh_selection *selection, int axis, int64_t size);

// Lets `index` pick from the tensor's `axis`. Its axes line up with the last ones appended so far.
void fh_selection_pick(fh_selection *selection, int axis, const fh_view *index);

// The whole of tensor[:, ..., :, index], with the index on `axis`. Refuses a result of too high a
// rank.
bool fh_select_on_axis(fh_call *call, fh_selection *selection, const fh_view *tensor, int axis,
                       const fh_view *index);

// The same for an index of the tensor's rank, with an entry for each element: torch.gather's. On
// the other axes it may be smaller than the tensor.
void fh_select_along(fh_selection *selection, const fh_view *tensor, int axis,
                     const fh_view *index);

// Index i, under the selection's rank.
static inline fh_view fh_selection_index(const fh_selection *selection, int i) {
  fh_view index = selection->indices[i];
  index.rank = selection->rank;
  return index;
}

// Has a fault in `index`, a temporary, reported as one in the argument that it was made from.
static inline void fh_blame(fh_call *call, const fh_view *index, const fh_view *argument) {
  if (fh_call_ok(call))
    call->plan->slots[index->slot].name = call->plan->slots[argument->slot].name;
}

// out = the selection. Refuses an `out` of another dtype or, size-1 axes apart, another shape.
void fh_emit_gather(fh_call *call, const fh_view *out, const fh_selection *selection);

// The selection = source, or what its mode makes of the two. `source` must have its dtype and
// broadcast to its shape. Axes that walk none are adjacent. Any dtype may be combined: narrow
// floats are rounded once, and complex numbers can only be added.
void fh_emit_scatter(fh_call *call, const fh_selection *selection, const fh_view *source);

// The same for tensor[:, ..., :, index]. Of `how`, only the mode and `wraps` count.
void fh_emit_scatter_on_axis(fh_call *call, const fh_view *tensor, int axis, const fh_view *index,
                             const fh_view *source, fh_indexing how);

// The bare step, for a `plain` and a selection that the primitive takes as they are.
void fh_add_scatter_step(fh_call *call, const fh_selection *selection, const fh_view *plain);

// Returns a temporary that holds tensor[:, ..., :, index].
fh_view fh_emit_taken(fh_call *call, const fh_view *tensor, int axis, const fh_view *index);

// out = torch.gather(tensor, axis, index).
void fh_emit_take_along(fh_call *call, const fh_view *out, const fh_view *tensor, int axis,
                        const fh_view *index);

// Returns an INT64 temporary that says how often each of 0 to `size` - 1 occurs in `index`.
fh_view fh_emit_counts(fh_call *call, const fh_view *index, int64_t size);

// Moves nothing, but is a fault if an index is bad for an axis of `size`.
void fh_emit_index_check(fh_call *call, const fh_view *index, int64_t size, bool wraps);

// A rank-0 view as one of shape [1], which is how PyTorch indexes it; any other unchanged.
static inline fh_view fh_at_least_rank_1(const fh_view *view) {
  return view->rank > 0 ? *view : fh_view_insert_axis(view, 0, 1);
}
