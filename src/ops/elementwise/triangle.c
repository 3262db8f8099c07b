#include "base/arith.h"
#include "ops/elementwise/triangle.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"

typedef enum { LOWER, UPPER } triangle;

// A flag for each diagonal, viewed as a matrix. With the dtype of the elements, the map can be
// fused.
static fh_view emit_flags(fh_call *call, triangle side, const fh_view *self, int64_t diagonal) {
  const int64_t rows = self->shape[self->rank - 2], columns = self->shape[self->rank - 1];
  const int64_t count = rows + columns + 1;
  const int64_t cut = rows + diagonal + (side == LOWER);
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

static fh_view part_of(const fh_view *matrix, int64_t top, int64_t rows, int64_t left,
                       int64_t right) {
  const fh_view band = fh_view_slice(matrix, matrix->rank - 2, top, rows, 1);
  return fh_view_slice(&band, matrix->rank - 1, left, right - left, 1);
}

// In a band of rows, only the columns that the diagonal crosses need flags. Those on either side
// are a copy and a fill.
static void emit_bands(fh_call *call, triangle side, const fh_view *self, int64_t diagonal,
                       const fh_view *flags, const fh_view *out) {
  enum { MAX_BANDS = 8, MIN_BAND_ROWS = 128 };
  const int64_t rows = self->shape[self->rank - 2], columns = self->shape[self->rank - 1];
  const int64_t height = fh_max(fh_ceil_div(rows, MAX_BANDS), MIN_BAND_ROWS);
  const bool is_narrow = columns <= MIN_BAND_ROWS;
  for (int64_t top = 0, count; top < rows && fh_call_ok(call); top += count) {
    count = is_narrow ? rows : fh_min(height, rows - top);
    const int64_t left = is_narrow ? 0 : fh_min(fh_max(top + diagonal, 0), columns);
    const int64_t right = is_narrow ? columns : fh_min(fh_max(top + diagonal + count, 0), columns);
    const int64_t sides[][2] = {[LOWER] = {0, left}, [UPPER] = {right, columns}};
    const fh_view zeros = part_of(out, top, count, sides[!side][0], sides[!side][1]);
    fh_view to = part_of(out, top, count, sides[side][0], sides[side][1]);
    fh_view from = part_of(self, top, count, sides[side][0], sides[side][1]);
    fh_emit_zeros(call, &zeros);
    fh_emit_copy(call, &to, &from);
    const fh_view crossed = part_of(flags, top, count, left, right);
    to = part_of(out, top, count, left, right);
    from = part_of(self, top, count, left, right);
    fh_emit_keep_flagged(call, fh_compute_type(self->dtype), &from, &crossed, &to);
  }
}

static void plan_triangle(fh_call *call, triangle side, const fh_view *self, int64_t diagonal,
                          const fh_view *out) {
  fh_view kept;
  if (!fh_expect_same_dtype(call, out, self) ||
      !fh_expect_shape_loosely(call, out, self->rank, self->shape, &kept)) {
    return;
  }
  if (fh_view_count(self) == 0) return;
  const int64_t *shape = self->shape + self->rank - 2;
  diagonal = fh_max(-shape[0], fh_min(diagonal, shape[1]));
  const fh_view flags = emit_flags(call, side, self, diagonal);
  emit_bands(call, side, self, diagonal, &flags, &kept);
}

void fh_plan_tril(fh_call *call, const fh_tril_args *args) {
  plan_triangle(call, LOWER, args->self, args->diagonal, args->out);
}

void fh_plan_triu(fh_call *call, const fh_triu_args *args) {
  plan_triangle(call, UPPER, args->self, args->diagonal, args->out);
}
