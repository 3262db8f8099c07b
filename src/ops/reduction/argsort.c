#include "ops/reduction/arguments.h"
#include "ops/reduction/reduction.ops.h"
#include "plan/sort.h"

void fh_plan_argsort(fh_call *call, const fh_argsort_args *args) {
  fh_view keys, positions;
  if (fh_rows_along(call, args->dim, args->self, args->out, &keys, &positions)) {
    fh_emit_sort(call, &positions, &keys, (fh_sort_params){args->descending});
  }
}
