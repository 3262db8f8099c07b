#include <string.h>

#include "base/arith.h"
#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"
#include "plan/convert.h"

// PyTorch skips a tensor of shape [0], whatever the rank of the others.
static bool is_skipped(const fh_view *part) { return part->rank == 1 && part->shape[0] == 0; }

static bool check_dtype(fh_call *call, const fh_view *part, const fh_view *out) {
  const fh_dtype_set promoted = FH_NUMBERS_AND_BOOL | FH_COMPLEXES;
  const bool converts = fh_dtype_in(part->dtype, promoted) && fh_dtype_in(out->dtype, promoted);
  return converts ? fh_expect_can_hold(call, out, part->dtype)
                  : fh_expect_same_dtype(call, part, out);
}

// Sets the size on `axis` of `shape`, which comes from the first part.
static bool measure(fh_call *call, fh_view_list parts, int rank, int axis, int64_t *shape) {
  int64_t total = 0;
  for (int32_t i = 0; i < parts.count; i++) {
    const fh_view *part = &parts.views[i];
    if (is_skipped(part)) continue;
    if (part->rank == rank) shape[axis] = part->shape[axis];
    if (!fh_expect_shape(call, part, rank, shape)) return false;
    if (!fh_add_fits(total, shape[axis], &total)) {
      return fh_refuse(call, "the sizes of tensors on dim overflow when added");
    }
  }
  shape[axis] = total;
  return true;
}

void fh_plan_cat(fh_call *call, const fh_cat_args *args) {
  const fh_view_list parts = args->tensors;
  const fh_view *out = args->out;
  if (!fh_expect_range(call, "the length of tensors", parts.count, 1, INT64_MAX)) return;
  const fh_view *first = parts.views;
  while (is_skipped(first) && first < &parts.views[parts.count - 1]) first++;
  int64_t shape[FH_MAX_RANK];
  memcpy(shape, first->shape, sizeof shape);
  int axis = 0;
  fh_view whole;
  if ((!is_skipped(first) && !fh_expect_axis(call, "dim", args->dim, first->rank, &axis)) ||
      !measure(call, parts, first->rank, axis, shape) ||
      !fh_expect_shape_loosely(call, out, first->rank, shape, &whole)) {
    return;
  }
  int64_t start = 0;
  for (int32_t i = 0; i < parts.count; i++) {
    const fh_view *part = &parts.views[i];
    if (is_skipped(part)) continue;
    if (!check_dtype(call, part, out)) return;
    const fh_view place = fh_view_slice(&whole, axis, start, part->shape[axis], 1);
    fh_emit_convert(call, &place, part);
    start += part->shape[axis];
  }
}

void fh_plan_stack(fh_call *call, const fh_stack_args *args) {
  const fh_view_list parts = args->tensors;
  const fh_view *first = parts.views;
  int axis;
  if (!fh_expect_range(call, "the length of tensors", parts.count, 1, INT64_MAX) ||
      !fh_expect_axis(call, "dim", args->dim, first->rank + 1, &axis)) {
    return;
  }
  fh_view whole = fh_view_insert_axis(first, axis, parts.count);
  if (!fh_expect_shape_loosely(call, args->out, whole.rank, whole.shape, &whole)) return;
  for (int32_t i = 0; i < parts.count; i++) {
    const fh_view *part = &parts.views[i], place = fh_view_select(&whole, axis, i);
    if (!fh_expect_shape(call, part, first->rank, first->shape) ||
        !check_dtype(call, part, args->out)) {
      return;
    }
    fh_emit_convert(call, &place, part);
  }
}
