// A tap at a time, through a temporary that has the shape of the points.
#include "prim/blend.h"

#include "plan/convert.h"
#include "plan/indexing.h"
#include "plan/lower/blend.ops.h"
#include "plan/lower/lower.h"
#include "plan/reduce.h"

// [N, P, 1], to broadcast over the channels.
static fh_view column_of(const fh_view *table, int64_t tap) {
  const fh_view row = fh_view_select(table, 1, tap);
  return fh_view_insert_axis(&row, 2, 1);
}

void fh_lower_blend(fh_call *call, const fh_step *step) {
  const fh_blend_operand result = ((const fh_blend_params *)step->params)->result;
  const fh_view *points = fh_view_of(step, FH_BLEND_POINTS);
  const fh_view *rows = fh_view_of(step, FH_BLEND_ROWS);
  const fh_view *weights = fh_view_of(step, FH_BLEND_WEIGHTS);
  const fh_dtype type = points->dtype;
  const fh_view terms = fh_add_temporary(call, type, 3, points->shape);
  const fh_view row_numbers = fh_add_temporary(call, ACL_INT32, 2, points->shape);
  const fh_view row_column = fh_view_insert_axis(&row_numbers, 2, 1);

  fh_selection selection;
  fh_selection_begin(&selection, rows);
  fh_selection_append(&selection, 0, points->shape[0]);
  fh_selection_append(&selection, FH_WALKS_NONE, points->shape[1]);
  fh_selection_pick(&selection, 1, &row_numbers);
  fh_selection_append(&selection, 2, points->shape[2]);
  if (result == FH_BLEND_ROWS) {
    selection.indexing.mode = FH_SCATTER_ADD;
    fh_emit_zeros(call, rows);
  }

  for (int64_t tap = 0; tap < weights->shape[1] && fh_call_ok(call); tap++) {
    const fh_view place = column_of(fh_view_of(step, FH_BLEND_PLACES), tap);
    const fh_view weight = column_of(weights, tap);
    fh_emit_ground_places(call, &place, &row_column);
    if (result == FH_BLEND_ROWS) {
      fh_emit_weigh_blended(call, type, points, &weight, &place, NULL, &terms);
      fh_emit_scatter(call, &selection, &terms);
      continue;
    }
    fh_emit_gather(call, &terms, &selection);
    if (result == FH_BLEND_POINTS) {
      fh_emit_weigh_blended(call, type, &terms, &weight, &place, tap ? points : NULL, points);
    } else {
      const fh_view products = fh_view_select(weights, 1, tap);
      fh_emit_sum(call, &products, &terms, points, 1);
      fh_emit_blank_unplaced(call, type, &weight, &place);
    }
  }
}
