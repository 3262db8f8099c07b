// aclnnScatterList: a KV-cache update.
#include <inttypes.h>
#include <string.h>

#include "ops/indexing/indexing.ops.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "prim/splice.h"

static bool check_entries(fh_call *call, int32_t targets, const fh_view *indices,
                          const fh_view *updates, const fh_view *mask) {
  const int64_t entries = updates->shape[0];
  if (targets != 1 && targets != entries) {
    return fh_refuse(call, "updates has shape %s; expected %d entries, one for each tensor of var",
                     fh_shape_text(updates).text, targets);
  }
  return fh_expect_shape(call, indices, indices->rank, (int64_t[]){entries, 2}) &&
         (!mask || fh_expect_shape(call, mask, 1, &entries));
}

static bool check_target(fh_call *call, const fh_view *target, const fh_view *updates,
                         int64_t axis) {
  int window_axis;
  if (!fh_expect_same_dtype(call, target, updates) ||
      !fh_expect_axis(call, "axis", axis, target->rank, &window_axis)) {
    return false;
  }
  const int missing = target->rank - (updates->rank - 1);
  bool fits = missing >= 0;
  for (int i = missing; fits && i < target->rank; i++) {
    const int64_t size = updates->shape[1 + i - missing];
    fits = i == window_axis || size == 1 || size == target->shape[i];
  }
  return fits || fh_refuse(call,
                           "updates has shape %s, whose entries do not broadcast to %s, the shape "
                           "of %s, on the axes other than %" PRId64,
                           fh_shape_text(updates).text, fh_shape_text(target).text,
                           fh_name_of(call, target).text, axis);
}

void fh_plan_scatter_list(fh_call *call, const fh_scatter_list_args *args) {
  const fh_view_list var = args->var;
  const fh_view *indices = args->indices, *updates = args->updates, *mask = args->mask;
  if (args->reduce && strcmp(args->reduce, "update") != 0) {
    fh_refuse(call, "reduce is \"%.40s\"; expected \"update\"", args->reduce);
  }
  if (!check_entries(call, var.count, indices, updates, mask)) return;
  const fh_splice params = {(int32_t)args->axis};
  fh_step *step = NULL;
  if (updates->shape[0] > 0) {
    step = fh_add_step(call, FH_PRIM_SPLICE, FH_SPLICE_FIRST_TARGET + var.count, NULL, &params,
                       sizeof params);
  }
  for (int32_t i = 0; i < var.count; i++) {
    const fh_operand target = {fh_at_least_rank_1(&var.views[i]), FH_WRITE | FH_PARTLY};
    if (!check_target(call, &target.view, updates, args->axis)) return;
    if (step) step->operands[FH_SPLICE_FIRST_TARGET + i] = target;
  }
  if (!step) return;
  step->operands[FH_SPLICE_UPDATES] = fh_operand_of(updates, FH_READ | FH_PARTLY);
  step->operands[FH_SPLICE_WINDOWS] = fh_reads(indices);
  step->operands[FH_SPLICE_ENABLED] = fh_reads(mask);
}
