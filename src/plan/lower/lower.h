// A lowering does a step's work with simpler primitives, for a device that declines the step. It is
// held to the primitive's whole contract, its bounds on memory included.
#pragma once

#include "plan/call.h"

typedef void fh_lowering(fh_call *call, const fh_step *step);

#define FH_PRIMITIVE(id, name, ...) __attribute__((weak)) fh_lowering fh_lower_##name;
#include "prim/primitives.def"

// A lowering's largest temporaries have about this many elements, unless its operands have more.
enum { FH_LOWERED_TILE = 1 << 22 };

// A temporary for one value from each row, where the first `rank` axes of `rows` count the rows.
// `column` is the same under the rank of `rows`, so that it broadcasts to them.
typedef struct {
  fh_view values, column;
} fh_per_row;

static inline fh_per_row fh_add_per_row(fh_call *call, fh_dtype dtype, const fh_view *rows,
                                        int rank) {
  fh_per_row made = {fh_add_temporary(call, dtype, rank, rows->shape)};
  for (made.column = made.values; made.column.rank < rows->rank;) {
    made.column = fh_view_insert_axis(&made.column, made.column.rank, 1);
  }
  return made;
}
