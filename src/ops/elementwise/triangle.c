#include "base/arith.h"
#include "ops/elementwise/triangle.ops.h"
#include "plan/expect.h"
#include "plan/map.h"

typedef enum { LOWER = 1, UPPER = -1 } triangle;

// Keeps the elements where side * (column - row - diagonal) <= 0.
static void plan_triangle(fh_call *call, triangle side, const fh_view *self, int64_t diagonal,
                          const fh_view *out) {
  fh_view kept;
  if (!fh_expect_same_dtype(call, out, self) ||
      !fh_expect_shape_loosely(call, out, self->rank, self->shape, &kept)) {
    return;
  }
  const int64_t rows = self->shape[self->rank - 2], columns = self->shape[self->rank - 1];
  const fh_view across = fh_ramp(columns, -side * fh_max(-rows, fh_min(diagonal, columns)), side);
  fh_view distance = fh_view_insert_axis(&across, 0, rows);
  distance.stride[0] = -side;
  fh_emit_keep_within(call, fh_compute_type(self->dtype), self, &distance, &kept);
}

void fh_plan_tril(fh_call *call, const fh_tril_args *args) {
  plan_triangle(call, LOWER, args->self, args->diagonal, args->out);
}

void fh_plan_triu(fh_call *call, const fh_triu_args *args) {
  plan_triangle(call, UPPER, args->self, args->diagonal, args->out);
}
