#include "plan/sort.h"

#include "ops/sorting/rows.h"
#include "ops/sorting/sort.ops.h"
#include "plan/expect.h"

static void emit_rows(fh_call *call, const fh_sorted_rows *rows, fh_sort_params params) {
  fh_emit_sort_values(call, &rows->values, &rows->positions, &rows->keys, params);
}

void fh_plan_sort(fh_call *call, const fh_sort_args *args) {
  fh_sorted_rows rows;
  if (fh_expect_sorted_rows(call, args->self, args->dim, -1, args->values_out, args->indices_out,
                            &rows)) {
    emit_rows(call, &rows, (fh_sort_params){args->descending});
  }
}

void fh_plan_topk(fh_call *call, const fh_topk_args *args) {
  fh_sorted_rows rows;
  if (fh_expect_sorted_rows(call, args->self, args->dim, args->k, args->values_out,
                            args->indices_out, &rows) &&
      fh_expect_range(call, "k", args->k, 0, fh_last_size(&rows.keys))) {
    emit_rows(call, &rows, (fh_sort_params){args->largest});
  }
}

void fh_plan_kthvalue(fh_call *call, const fh_kthvalue_args *args) {
  fh_sorted_rows rows;
  if (fh_expect_sorted_rows(call, args->self, args->dim, 1, args->values_out, args->indices_out,
                            &rows) &&
      fh_expect_range(call, "k", args->k, 1, fh_last_size(&rows.keys))) {
    emit_rows(call, &rows, (fh_sort_params){.first = args->k - 1});
  }
}
