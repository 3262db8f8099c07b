#include "ops/reduction/arguments.h"

#include "plan/convert.h"
#include "plan/map.h"

static bool expect_axis_set(fh_call *call, const char *name, fh_ints dims, int rank,
                            unsigned *set) {
  *set = dims.count == 0 ? ~0U : 0;
  for (int64_t i = 0; i < dims.count; i++) {
    int axis;
    if (!fh_expect_axis(call, name, dims.values[i], rank, &axis)) return false;
    if (*set >> axis & 1) {
      return fh_refuse(call, "%s names axis %d twice; expected distinct axes", name, axis);
    }
    *set |= 1U << axis;
  }
  return true;
}

bool fh_expect_folding(fh_call *call, const char *name, fh_ints dims, bool keep_dim,
                       const fh_view *self, const fh_view *out, fh_folding *folding) {
  unsigned folded;
  if (!expect_axis_set(call, name, dims, self->rank, &folded)) return false;
  int order[FH_MAX_RANK], kept = 0, out_rank = 0;
  int64_t out_shape[FH_MAX_RANK];
  for (int axis = 0; axis < self->rank; axis++) {
    const bool is_kept = !(folded >> axis & 1);
    if (is_kept) order[kept++] = axis;
    if (is_kept || keep_dim) out_shape[out_rank++] = is_kept ? self->shape[axis] : 1;
  }
  folding->length = 1;
  for (int axis = 0, next = kept; axis < self->rank; axis++) {
    if (!(folded >> axis & 1)) continue;
    order[next++] = axis;
    folding->length *= self->shape[axis];
  }
  folding->input = fh_view_permute(self, order);
  // The first check is for its message, which gives the shape that the caller asked for.
  return fh_expect_shape_loosely(call, out, out_rank, out_shape, &folding->out) &&
         fh_expect_shape_loosely(call, out, kept, folding->input.shape, &folding->out);
}

static void move_axis_last(fh_view *view, int axis) {
  if (view->rank == 0) *view = fh_view_insert_axis(view, 0, 1);
  if (axis != view->rank - 1) *view = fh_view_move_axis(view, axis, view->rank - 1);
}

bool fh_rows_along(fh_call *call, int64_t dim, const fh_view *self, const fh_view *out,
                   fh_view *self_rows, fh_view *out_rows) {
  int axis;
  if (!fh_expect_axis(call, "dim", dim, self->rank, &axis) ||
      !fh_expect_shape_loosely(call, out, self->rank, self->shape, out_rows)) {
    return false;
  }
  *self_rows = *self;
  move_axis_last(self_rows, axis);
  move_axis_last(out_rows, axis);
  return fh_view_count(self) > 0;
}

static bool cast_matters(fh_dtype from, fh_dtype to) {
  if (from != to && (fh_dtype_is_complex(from) || fh_dtype_is_complex(to))) return true;
  if (from == to || from == ACL_BOOL || to == ACL_DOUBLE) return false;
  // Wrapping each integer term comes to the same as wrapping their sum.
  if (fh_kind_of(to) == FH_KIND_INTEGER) return fh_dtype_is_float(from);
  return to != ACL_FLOAT || fh_dtype_size(from) >= 4;
}

fh_view fh_emit_terms(fh_call *call, const fh_view *self, fh_dtype dtype) {
  return cast_matters(self->dtype, dtype) ? fh_emit_as(call, self, dtype) : *self;
}

fh_view fh_emit_real_result(fh_call *call, const fh_view *out) {
  if (!fh_dtype_is_complex(out->dtype)) return *out;
  const fh_view imaginary = fh_complex_part(out, 1);
  fh_emit_zeros(call, &imaginary);
  return fh_complex_part(out, 0);
}
