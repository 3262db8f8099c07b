#include "base/arith.h"
#include "ops/resample/grid.ops.h"
#include "plan/expect.h"
#include "plan/map.h"

enum { FIRST_SPATIAL = 2, MOST_AXES = 3 };

// The same for each point of the grid.
static fh_view coefficient(const fh_view *theta, int row, int column, int axes) {
  const fh_view of_row = fh_view_select(theta, 1, row);
  fh_view view = fh_view_select(&of_row, 1, column);
  while (view.rank <= axes) view = fh_view_insert_axis(&view, view.rank, 1);
  return view;
}

void fh_plan_affine_grid(fh_call *call, const fh_affine_grid_args *args) {
  if (!fh_expect_range(call, "the length of size", args->size.count, 4, 5)) return;
  const int axes = args->size.count == 4 ? 2 : MOST_AXES;
  const int64_t *size = args->size.values;
  int64_t shape[FH_MAX_RANK] = {size[0]};
  for (int axis = 0; axis < axes; axis++) shape[1 + axis] = size[FIRST_SPATIAL + axis];
  shape[1 + axes] = axes;
  fh_view out;
  if (!fh_expect_shape(call, args->theta, 3, (int64_t[]){size[0], axes, axes + 1}) ||
      !fh_expect_same_dtype(call, args->out, args->theta) ||
      !fh_expect_shape_loosely(call, args->out, axes + 2, shape, &out)) {
    return;
  }

  // In the order x, y, z, which is from the last axis.
  fh_view half_pixels[MOST_AXES], by[MOST_AXES];
  double ends[MOST_AXES] = {1, 1, 1};
  for (int i = 0; i < axes; i++) {
    const int64_t count = shape[axes - i];
    half_pixels[i] = fh_ramp(count, 1 - count, 2);
    while (half_pixels[i].rank <= i) half_pixels[i] = fh_view_insert_axis(&half_pixels[i], 1, 1);
    ends[i] = (double)fh_max(count - args->align_corners, 1);
  }
  const bool is_volume = axes == MOST_AXES;
  for (int row = 0; row < axes; row++) {
    for (int i = 0; i < axes; i++) by[i] = coefficient(args->theta, row, i, axes);
    const fh_view shift = coefficient(args->theta, row, axes, axes);
    const fh_view coordinates = fh_view_select(&out, 1 + axes, row);
    fh_emit_transform_grid(call, fh_compute_type(out.dtype), &half_pixels[0], &half_pixels[1],
                           is_volume ? &half_pixels[2] : NULL, ends[0], ends[1], ends[2], &by[0],
                           &by[1], is_volume ? &by[2] : NULL, &shift, &coordinates);
  }
}
