// Reductions to a truth.
#include "ops/reduction/arguments.h"
#include "ops/reduction/truth.ops.h"
#include "plan/convert.h"
#include "plan/map.h"
#include "plan/reduce.h"

// out = whether a row has at least `least` elements that are not zero.
static void emit_has_truths(fh_call *call, const fh_view *out, const fh_view *rows, int64_t least) {
  const fh_view terms = fh_dtype_is_complex(rows->dtype) ? fh_emit_as(call, rows, ACL_BOOL) : *rows;
  const fh_view counts = fh_add_temporary(call, ACL_DOUBLE, out->rank, out->shape);
  const fh_dtype compute = terms.dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
  fh_emit_reduce(call, &counts, &terms, NULL,
                 (fh_reduce_params){FH_REDUCE_NORM, compute, .order = 0});
  fh_emit_reaches_count(call, &counts, (double)least, out);
}

void fh_plan_all(fh_call *call, const fh_all_args *args) {
  fh_folding folding;
  if (fh_expect_folding(call, "dims", args->dims, args->keep_dim, args->self, args->out,
                        &folding)) {
    emit_has_truths(call, &folding.out, &folding.input, folding.length);
  }
}

void fh_plan_any(fh_call *call, const fh_any_args *args) {
  fh_folding folding;
  if (fh_expect_folding(call, "dims", args->dims, args->keep_dim, args->self, args->out,
                        &folding)) {
    emit_has_truths(call, &folding.out, &folding.input, 1);
  }
}

void fh_plan_equal(fh_call *call, const fh_equal_args *args) {
  const fh_view *self = args->self, *other = args->other;
  fh_view out;
  if (!fh_expect_shape_loosely(call, args->out, 0, NULL, &out)) return;
  if (!fh_same_shape(self, other)) return fh_emit_zeros(call, &out);
  const fh_view same = fh_add_temporary(call, ACL_BOOL, self->rank, self->shape);
  const fh_dtype type = fh_compute_type(fh_promote(self->dtype, other->dtype));
  fh_emit_compare_elements(call, type, self, other, &same);
  emit_has_truths(call, &out, &same, fh_view_count(&same));
}
