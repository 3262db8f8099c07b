#include "ops/reduction/arguments.h"
#include "ops/reduction/reduction.ops.h"
#include "prim/sort.h"

static void plan_argsort(fh_call *call, const fh_view *keys, const fh_view *positions,
                         bool descending) {
  fh_operand operands[] = {fh_reads(keys), fh_writes(positions), fh_writes(NULL)};
  const int64_t length = keys->shape[keys->rank - 1];
  if (length - 1 > INT32_MAX) fh_expect_dtype(call, positions, ACL_INT64);
  if (length > FH_SORT_LONGEST_SHORT_ROW) {
    const int64_t words = fh_view_count(keys) * FH_SORT_WORDS_PER_KEY;
    const fh_view workspace = fh_add_temporary(call, ACL_INT64, 1, &words);
    operands[FH_SORT_WORKSPACE] = fh_writes(&workspace);
  }
  const fh_sort_params params = {descending};
  fh_add_step(call, FH_PRIM_SORT, FH_SORT_OPERANDS, operands, &params, sizeof params);
}

void fh_plan_argsort(fh_call *call, const fh_argsort_args *args) {
  fh_view keys, positions;
  if (fh_rows_along(call, args->dim, args->self, args->out, &keys, &positions)) {
    plan_argsort(call, &keys, &positions, args->descending);
  }
}
