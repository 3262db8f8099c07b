#include "ops/quantize/grouped_blocks.h"

#include "ops/quantize/parameters.h"
#include "ops/quantize/scales.ops.h"
#include "plan/convert.h"
#include "plan/indexing.h"
#include "plan/map.h"

fh_view fh_emit_blocks_of_rows(fh_call *call, const fh_view *ends, int64_t rows, int64_t size,
                               int64_t together) {
  const fh_view row = fh_ramp(rows, 0, 1), blocks = fh_add_temporary(call, ACL_INT64, 1, &rows);
  const fh_groups groups = fh_emit_groups(call, ends, false, &blocks, 1);
  if (!fh_call_ok(call)) return blocks;
  fh_emit_group_before(call, &groups.of_row, &blocks);
  const fh_view end_before = fh_emit_taken(call, ends, 0, &blocks);
  fh_emit_block_of_row(call, &row, &groups.of_row, &end_before, size, together, &blocks);
  return blocks;
}

void fh_emit_largest_by_block(fh_call *call, const fh_view *largest, const fh_view *x, int axis,
                              const fh_view *blocks) {
  const fh_view sizes = fh_add_floats_like(call, x);
  fh_emit_magnitude_of(call, x, &sizes);
  fh_emit_zeros(call, largest);
  fh_emit_scatter_on_axis(call, largest, axis, blocks, &sizes,
                          (fh_indexing){.mode = FH_SCATTER_MAXIMUM});
}
