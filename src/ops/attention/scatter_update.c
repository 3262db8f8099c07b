// Updates of a cache that has a batch axis and an axis of positions.
#include "base/arith.h"
#include "ops/attention/cache.h"
#include "ops/attention/cache.ops.h"

#include "plan/expect.h"
#include "plan/map.h"

// `indices` gives each batch of `updates` its start, or a batch of `data` and then a start.
static void update(fh_call *call, const fh_view *data, const fh_view *indices,
                   const fh_view *updates, int64_t given_axis) {
  int axis;
  if (!fh_expect_axis(call, "axis", given_axis, data->rank, &axis) ||
      !fh_expect_range(call, "axis, counted from the front,", axis, 1, data->rank - 1) ||
      !fh_expect_range(call, "the rank of updates", updates->rank, data->rank, data->rank) ||
      !fh_expect_shape(call, indices, indices->rank, (int64_t[]){updates->shape[0], 2})) {
    return;
  }
  fh_view wanted = *data;
  wanted.shape[0] =
      indices->rank == 2 ? updates->shape[0] : fh_min(updates->shape[0], data->shape[0]);
  wanted.shape[axis] = fh_min(updates->shape[axis], data->shape[axis]);
  if (!fh_expect_shape(call, updates, wanted.rank, wanted.shape) || fh_view_count(updates) == 0)
    return;

  const fh_view target = fh_view_move_axis(data, axis, 1),
                source = fh_view_move_axis(updates, axis, 1);
  const fh_view columns = indices->rank == 2 ? *indices : fh_view_insert_axis(indices, 1, 1);
  const fh_view start = fh_view_slice(&columns, 1, columns.shape[1] - 1, 1, 1);
  const fh_view batch = fh_view_select(&columns, 1, 0), step = fh_ramp(source.shape[1], 0, 1);
  fh_view places = start;
  if (source.shape[1] > 1) {
    places = fh_add_temporary(call, ACL_INT64, 2, source.shape);
    fh_emit_count_from(call, &start, &step, &places);
  }
  fh_selection selection;
  fh_selection_begin(&selection, &target);
  fh_selection_append(&selection, indices->rank == 2 ? FH_WALKS_NONE : 0, source.shape[0]);
  if (indices->rank == 2) fh_selection_pick(&selection, 0, &batch);
  fh_selection_append(&selection, FH_WALKS_NONE, source.shape[1]);
  fh_selection_pick(&selection, 1, &places);
  for (int i = 2; i < target.rank; i++) fh_selection_append(&selection, i, target.shape[i]);
  fh_emit_scatter(call, &selection, &source);
}

void fh_plan_inplace_scatter_update(fh_call *call, const fh_inplace_scatter_update_args *args) {
  update(call, args->data, args->indices, args->updates, args->axis);
}

// One value for each place along `axis` of `like`.
static const fh_view *along(fh_call *call, const fh_view *given, const fh_view *like, int axis,
                            fh_view *shaped) {
  if (!given || !fh_expect_shape_loosely(call, given, 1, &like->shape[axis], shaped)) return given;
  while (shaped->rank < like->rank - axis) *shaped = fh_view_insert_axis(shaped, shaped->rank, 1);
  return shaped;
}

void fh_plan_inplace_quant_scatter_v2(fh_call *call, const fh_inplace_quant_scatter_v2_args *args) {
  const fh_view *updates = args->updates;
  int axis;
  if (!fh_expect_axis(call, "quantAxis", args->quant_axis, updates->rank, &axis)) {
    return;
  }
  const fh_view quantised =
      fh_add_temporary(call, args->self_ref->dtype, updates->rank, updates->shape);
  fh_view scale, offset;
  const fh_affine affine = {along(call, args->quant_scales, updates, axis, &scale),
                            along(call, args->quant_zero_points, updates, axis, &offset),
                            .divides = true};
  fh_quantised codes;
  if (!fh_expect_quantised(call, &quantised, updates, (fh_rounding)args->round_mode, &codes))
    return;
  fh_emit_quantised(call, &codes, updates, affine);
  update(call, args->self_ref, args->indices, &quantised, args->axis);
}
