#include "ops/reduction/arguments.h"
#include "ops/reduction/extrema.ops.h"
#include "plan/indexing.h"
#include "plan/reduce.h"

static const fh_ints every_axis = {0};

static bool plan_extreme(fh_call *call, fh_reduce_op op, const fh_view *self, const char *name,
                         fh_ints dims, bool keep_dim, const fh_view *out, fh_folding *folding) {
  if (!fh_expect_folding(call, name, dims, keep_dim, self, out, folding)) return false;
  if (folding->length == 0) {
    return fh_refuse(call, "self is empty along %s; expected an element",
                     dims.count ? name : "some axis");
  }
  if (fh_gives_position(op) && folding->length - 1 > INT32_MAX)
    fh_expect_dtype(call, out, ACL_INT64);
  fh_emit_fold(call, op, &folding->out, &folding->input);
  return fh_call_ok(call);
}

static void plan_over(fh_call *call, fh_reduce_op op, const fh_view *self, fh_ints dims,
                      bool keep_dim, const fh_view *out) {
  plan_extreme(call, op, self, "dims", dims, keep_dim, out, &(fh_folding){0});
}

static void plan_along(fh_call *call, fh_reduce_op op, const fh_view *self, int64_t dim,
                       bool keep_dim, const fh_view *out) {
  plan_extreme(call, op, self, "dim", (fh_ints){1, &dim}, keep_dim, out, &(fh_folding){0});
}

static void plan_with_index(fh_call *call, fh_reduce_op op, const fh_view *self, int64_t dim,
                            bool keep_dim, const fh_view *out, const fh_view *indices) {
  fh_folding found;
  if (!plan_extreme(call, op, self, "dim", (fh_ints){1, &dim}, keep_dim, indices, &found)) return;
  const fh_view rows = fh_at_least_rank_1(&found.input);
  fh_selection selection;
  fh_selection_begin(&selection, &rows);
  for (int axis = 0; axis < found.out.rank; axis++) {
    fh_selection_append(&selection, axis, rows.shape[axis]);
  }
  fh_selection_pick(&selection, rows.rank - 1, &found.out);
  fh_emit_gather(call, out, &selection);
}

void fh_plan_amax(fh_call *call, const fh_amax_args *args) {
  plan_over(call, FH_REDUCE_MAX, args->self, args->dims, args->keep_dim, args->out);
}

void fh_plan_amin(fh_call *call, const fh_amin_args *args) {
  plan_over(call, FH_REDUCE_MIN, args->self, args->dims, args->keep_dim, args->out);
}

void fh_plan_max(fh_call *call, const fh_max_args *args) {
  plan_over(call, FH_REDUCE_MAX, args->self, every_axis, false, args->out);
}

void fh_plan_min(fh_call *call, const fh_min_args *args) {
  plan_over(call, FH_REDUCE_MIN, args->self, every_axis, false, args->out);
}

void fh_plan_aminmax(fh_call *call, const fh_aminmax_args *args) {
  plan_over(call, FH_REDUCE_MIN, args->self, args->dims, args->keep_dim, args->min_out);
  plan_over(call, FH_REDUCE_MAX, args->self, args->dims, args->keep_dim, args->max_out);
}

void fh_plan_aminmax_dim(fh_call *call, const fh_aminmax_dim_args *args) {
  plan_along(call, FH_REDUCE_MIN, args->self, args->dim, args->keep_dim, args->min_out);
  plan_along(call, FH_REDUCE_MAX, args->self, args->dim, args->keep_dim, args->max_out);
}

void fh_plan_aminmax_all(fh_call *call, const fh_aminmax_all_args *args) {
  plan_over(call, FH_REDUCE_MIN, args->self, every_axis, false, args->min_out);
  plan_over(call, FH_REDUCE_MAX, args->self, every_axis, false, args->max_out);
}

void fh_plan_arg_max(fh_call *call, const fh_arg_max_args *args) {
  plan_along(call, FH_REDUCE_ARGMAX, args->self, args->dim, args->keep_dim, args->out);
}

void fh_plan_arg_min(fh_call *call, const fh_arg_min_args *args) {
  plan_along(call, FH_REDUCE_ARGMIN, args->self, args->dim, args->keep_dim, args->out);
}

void fh_plan_max_dim(fh_call *call, const fh_max_dim_args *args) {
  plan_with_index(call, FH_REDUCE_ARGMAX, args->self, args->dim, args->keep_dim, args->out,
                  args->indices);
}

void fh_plan_min_dim(fh_call *call, const fh_min_dim_args *args) {
  plan_with_index(call, FH_REDUCE_ARGMIN, args->self, args->dim, args->keep_dim, args->out,
                  args->indices);
}
