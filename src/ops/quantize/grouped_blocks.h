// Blocks of rows that begin afresh with each group, where the groups' ends are data.
#pragma once

#include "plan/call.h"

// The number of each row's block, in INT64. Blocks come in sets of `together`, and those of group g
// begin with set g + its first row / (size * together). So rows / (size * together) sets, and one
// for each group, are room enough. The rows after the last group count as part of it.
fh_view fh_emit_blocks_of_rows(fh_call *call, const fh_view *ends, int64_t rows, int64_t size,
                               int64_t together);

// largest = max(abs(x)) over each block along `axis`, or 0 for a block that has no rows.
void fh_emit_largest_by_block(fh_call *call, const fh_view *largest, const fh_view *x, int axis,
                              const fh_view *blocks);
