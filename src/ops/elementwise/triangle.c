#include "base/arith.h"
#include "ops/elementwise/triangle.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"

typedef enum { LOWER, UPPER } triangle;

// A flag for each diagonal, viewed as a matrix. With the dtype of the elements, the map can be
// fused.
static fh_view emit_flags(fh_call *call, triangle side, const fh_view *self, int64_t diagonal) {
  const int64_t rows = self->shape[self->rank - 2], columns = self->shape[self->rank - 1];
  const int64_t count = rows + columns + 1;
  const int64_t cut = rows + fh_max(-rows, fh_min(diagonal, columns)) + (side == LOWER);
  const fh_view flags = fh_add_temporary(call, self->dtype, 1, &count);
  const fh_view below = fh_view_slice(&flags, 0, 0, cut, 1);
  const fh_view above = fh_view_slice(&flags, 0, cut, count - cut, 1);
  fh_emit_fill(call, &below, fh_number_from_integer(side == LOWER));
  fh_emit_fill(call, &above, fh_number_from_integer(side == UPPER));
  const fh_view first_row = fh_view_slice(&flags, 0, rows, columns, 1);
  fh_view matrix = fh_view_insert_axis(&first_row, 0, rows);
  matrix.stride[0] = -1;
  return matrix;
}

static void plan_triangle(fh_call *call, triangle side, const fh_view *self, int64_t diagonal,
                          const fh_view *out) {
  fh_view kept;
  if (!fh_expect_same_dtype(call, out, self) ||
      !fh_expect_shape_loosely(call, out, self->rank, self->shape, &kept)) {
    return;
  }
  if (fh_view_count(self) == 0) return;
  const fh_view flags = emit_flags(call, side, self, diagonal);
  fh_emit_keep_flagged(call, fh_compute_type(self->dtype), self, &flags, &kept);
}

void fh_plan_tril(fh_call *call, const fh_tril_args *args) {
  plan_triangle(call, LOWER, args->self, args->diagonal, args->out);
}

void fh_plan_triu(fh_call *call, const fh_triu_args *args) {
  plan_triangle(call, UPPER, args->self, args->diagonal, args->out);
}
