#include "plan/sort.h"

#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "prim/sort_slices.h"

void fh_emit_sort(fh_call *call, const fh_view *positions, const fh_view *keys,
                  fh_sort_params params) {
  if (fh_view_count(positions) == 0) return;
  fh_operand operands[] = {fh_reads(keys), fh_writes(positions), fh_writes(NULL)};
  const int64_t length = keys->shape[keys->rank - 1];
  if (length - 1 > INT32_MAX) fh_expect_dtype(call, positions, ACL_INT64);
  if (length > FH_SORT_LONGEST_SHORT_ROW) {
    const int64_t words = fh_view_count(keys) * FH_SORT_WORDS_PER_KEY;
    const fh_view workspace = fh_add_temporary(call, ACL_INT64, 1, &words);
    operands[FH_SORT_WORKSPACE] = fh_writes(&workspace);
  }
  fh_add_step(call, FH_PRIM_SORT, FH_SORT_OPERANDS, operands, &params, sizeof params);
}

void fh_emit_sort_values(fh_call *call, const fh_view *values, const fh_view *positions,
                         const fh_view *keys, fh_sort_params params) {
  if (!fh_expect_same_dtype(call, values, keys) || fh_view_count(positions) == 0) return;
  const fh_view intact = fh_emit_apart_from(call, keys, values);
  fh_emit_sort(call, positions, &intact, params);
  fh_emit_take_along(call, values, &intact, keys->rank - 1, positions);
}

void fh_emit_sort_slices(fh_call *call, const fh_view *positions, const fh_view *rows) {
  const fh_view dense = fh_emit_dense(call, rows);
  const fh_view workspace =
      fh_add_temporary(call, ACL_INT64, 2, (int64_t[]){FH_SORT_SLICES_WORDS, rows->shape[0]});
  const fh_operand operands[] = {fh_reads(&dense), fh_writes(positions), fh_writes(&workspace)};
  fh_add_step(call, FH_PRIM_SORT_SLICES, FH_SORT_SLICES_OPERANDS, operands, NULL, 0);
}
