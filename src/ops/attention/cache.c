#include "ops/attention/cache.h"

#include "ops/attention/cache.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/scan.h"

void fh_emit_store_rows(fh_call *call, const fh_view *cache, const fh_view *slots,
                        const fh_view *rows) {
  if (!fh_expect_shape(call, slots, 1, rows->shape)) return;
  fh_view like = fh_view_select(cache, 0, 0), shaped;
  like.shape[0] = rows->shape[0];
  if (!fh_view_is_representable(&like) || fh_view_count(&like) != fh_view_count(rows)) {
    fh_refuse(call, "%s has shape %s, whose rows do not fit %s", fh_name_of(call, rows).text,
              fh_shape_text(rows).text, fh_name_of(call, cache).text);
    return;
  }
  if (fh_view_count(rows) == 0) return;
  if (!fh_view_reshape(rows, like.rank, like.shape, &shaped)) {
    shaped = fh_emit_dense(call, rows);
    fh_view_reshape(&shaped, like.rank, like.shape, &shaped);
  }
  const int64_t size = cache->shape[1];
  like.shape[0] = cache->shape[0] * size;
  fh_selection selection;
  fh_view flat;
  if (fh_view_reshape(cache, like.rank, like.shape, &flat)) {
    if (!fh_select_on_axis(call, &selection, &flat, 0, slots)) return;
  } else {
    const fh_view page = fh_add_temporary(call, ACL_INT64, 1, slots->shape);
    const fh_view row = fh_add_temporary(call, ACL_INT64, 1, slots->shape);
    fh_emit_split_slot(call, slots, size, &page, &row);
    fh_select_rows(&selection, cache, &page, &row);
  }
  selection.indexing.skips = true;
  fh_emit_scatter(call, &selection, &shaped);
}

void fh_select_rows(fh_selection *selection, const fh_view *cache, const fh_view *page,
                    const fh_view *row) {
  fh_selection_begin(selection, cache);
  fh_selection_append(selection, FH_WALKS_NONE, page->shape[0]);
  fh_selection_pick(selection, 0, page);
  fh_selection_pick(selection, 1, row);
  for (int axis = 2; axis < cache->rank; axis++)
    fh_selection_append(selection, axis, cache->shape[axis]);
  selection->indexing.skips = true;
}

void fh_emit_nearest_codes(fh_call *call, const fh_view *out, const fh_view *x, fh_affine affine) {
  fh_quantised codes;
  if (fh_expect_quantised(call, out, x, FH_RINT, &codes))
    fh_emit_quantised(call, &codes, x, affine);
}

void fh_emit_running_sum(fh_call *call, const fh_view *out, const fh_view *terms) {
  fh_emit_scan(call, FH_REDUCE_SUM, out, terms, NULL);
}

// A token's sequence is the number of ends at or before it.
fh_token_places fh_emit_token_places(fh_call *call, const fh_view *ends, int64_t count) {
  const int64_t sequences = ends->shape[0];
  const fh_view bounds = fh_add_temporary(call, ACL_INT64, 1, (int64_t[]){sequences + 2});
  if (!fh_call_ok(call)) return (fh_token_places){bounds, bounds, bounds};
  const fh_view zero = fh_view_slice(&bounds, 0, 0, 1, 1),
                inner = fh_view_slice(&bounds, 0, 1, sequences, 1);
  fh_emit_fill(call, &bounds, fh_number_from_integer(count));
  fh_emit_zeros(call, &zero);
  fh_emit_limit_end(call, ends, count, &inner);
  fh_view sequence = fh_emit_counts(call, &inner, count + 1);
  sequence.shape[0] = count;
  fh_emit_running_sum(call, &sequence, &sequence);
  const fh_view later = fh_view_slice(&bounds, 0, 1, sequences + 1, 1);
  const fh_view first = fh_emit_taken(call, &bounds, 0, &sequence);
  return (fh_token_places){sequence, first, fh_emit_taken(call, &later, 0, &sequence)};
}
