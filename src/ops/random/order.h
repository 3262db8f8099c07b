#pragma once

#include "plan/call.h"
#include "prim/sort.h"

// The positions that put each row of `keys` in descending order.
static inline fh_view fh_emit_descending_order(fh_call *call, const fh_view *keys) {
  const fh_view positions = fh_add_temporary(call, ACL_INT64, keys->rank, keys->shape);
  fh_operand operands[] = {fh_reads(keys), fh_writes(&positions), fh_writes(NULL)};
  if (keys->shape[keys->rank - 1] > FH_SORT_LONGEST_SHORT_ROW) {
    const int64_t words = fh_view_count(keys) * FH_SORT_WORDS_PER_KEY;
    const fh_view workspace = fh_add_temporary(call, ACL_INT64, 1, &words);
    operands[FH_SORT_WORKSPACE] = fh_writes(&workspace);
  }
  const fh_sort_params params = {.descending = true};
  fh_add_step(call, FH_PRIM_SORT, FH_SORT_OPERANDS, operands, &params, sizeof params);
  return positions;
}
