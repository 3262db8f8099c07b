// The ranks of two neighbouring columns join into a key for the pair, so each round halves the
// columns, until one key stands for each row.
#include "prim/sort_slices.h"

#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/indexing.h"
#include "plan/lower/lower.h"
#include "plan/lower/sort_slices.ops.h"
#include "plan/map.h"
#include "plan/scan.h"
#include "plan/sort.h"

// For each element, the number of distinct values below it in its row.
static fh_view emit_ranks(fh_call *call, const fh_view *rows) {
  const fh_view order = fh_add_like(call, ACL_INT64, rows);
  const fh_view sorted = fh_add_like(call, rows->dtype, rows);
  fh_emit_sort_values(call, &sorted, &order, rows, (fh_sort_params){0});

  const fh_view runs = fh_add_like(call, ACL_INT64, rows);
  const int64_t rest = rows->shape[1] - 1;
  const fh_view head = fh_view_select(&runs, 1, 0), tail = fh_view_slice(&runs, 1, 1, rest, 1);
  const fh_view later = fh_view_slice(&sorted, 1, 1, rest, 1);
  const fh_view earlier = fh_view_slice(&sorted, 1, 0, rest, 1);
  fh_emit_zeros(call, &head);
  fh_emit_mark_new_keys(call, fh_compute_type(rows->dtype), &later, &earlier, &tail);
  fh_emit_scan(call, FH_REDUCE_SUM, &runs, &runs, NULL);

  const fh_view ranks = fh_add_like(call, ACL_INT64, rows);
  fh_selection selection;
  fh_select_along(&selection, &ranks, 1, &order);
  fh_emit_scatter(call, &selection, &runs);
  return ranks;
}

void fh_lower_sort_slices(fh_call *call, const fh_step *step) {
  fh_view keys = fh_view_transpose(fh_view_of(step, FH_SORT_SLICES_ROWS), 0, 1);
  while (keys.shape[0] > 1 && fh_call_ok(call)) {
    const int64_t pairs = keys.shape[0] / 2;
    const fh_view ranks = emit_ranks(call, &keys);
    const fh_view major = fh_view_slice(&ranks, 0, 0, pairs, 2);
    const fh_view minor = fh_view_slice(&ranks, 0, 1, pairs, 2);
    fh_emit_join_ranks(call, &major, &minor, keys.shape[1], &major);
    keys = fh_view_slice(&ranks, 0, 0, keys.shape[0] - pairs, 2);
  }
  const fh_view joined = fh_view_select(&keys, 0, 0);
  fh_emit_sort(call, fh_view_of(step, FH_SORT_SLICES_POSITIONS), &joined, (fh_sort_params){0});
}
