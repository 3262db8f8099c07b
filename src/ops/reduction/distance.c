// Distances between points, which are the rows of matrices.
#include <math.h>

#include "ops/reduction/distance.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/reduce.h"
#include "plan/tiles.h"

// In Pdist, each has steps of its own.
enum { MOST_POINTS = 1 << 16 };
enum { BAND = 32 };

// Both have the shape [batch..., P, R, M], for the P points of one set and the R of the other.
typedef struct {
  fh_view a, b;
  int axis;  // of P
} pairs;

static bool expect_order(fh_call *call, double order) {
  return order >= 0 ? fh_call_ok(call) : fh_refuse(call, "p is %g; expected at least 0", order);
}

// Steps follow the layout of these points. Their vectors had better lie along the longer axis.
static fh_view emit_long_rows(fh_call *call, const fh_view *points) {
  const int axis = points->rank - 2;
  const bool are_many = points->shape[axis] > points->shape[axis + 1];
  return are_many ? fh_emit_dense_along(call, points, axis) : *points;
}

static bool expect_pairs(fh_call *call, const fh_view *x1, const fh_view *x2, pairs *all) {
  all->a = fh_view_insert_axis(x1, x1->rank - 1, 1);
  const fh_view others = emit_long_rows(call, x2);
  all->b = fh_view_insert_axis(&others, x2->rank - 2, 1);
  fh_view both = all->a;
  if (x1->shape[x1->rank - 1] != x2->shape[x2->rank - 1] ||
      !fh_broadcast_shape(&both.rank, both.shape, &all->b)) {
    return fh_refuse(
        call, "x1 has shape %s and x2 %s; expected one row length, and batches that broadcast",
        fh_shape_text(x1).text, fh_shape_text(x2).text);
  }
  fh_view_broadcast(&all->a, both.rank, both.shape, &all->a);
  fh_view_broadcast(&all->b, both.rank, both.shape, &all->b);
  all->axis = both.rank - 3;
  return fh_expect_countable(call, &all->a);
}

static int64_t points_per_tile(const pairs *all) {
  const int64_t points = all->a.shape[all->axis];
  return fh_slices_per_tile(points, (double)fh_view_count(&all->a) / (double)fh_max(points, 1));
}

static fh_dtype working_type(const fh_view *a, const fh_view *b) {
  return fh_reduce_type(fh_promote(a->dtype, b->dtype));
}

// A temporary that serves each tile in turn.
static fh_view add_tile(fh_call *call, fh_dtype dtype, const pairs *all, int64_t height) {
  const fh_view tile = fh_tile_of(&all->b, all->axis, 0, height);
  return fh_add_temporary_like(call, dtype, &tile);
}

static void emit_distances(fh_call *call, const fh_view *out, const pairs *all, double order) {
  if (all->a.shape[all->a.rank - 1] == 0) return fh_emit_zeros(call, out);
  const fh_dtype type = working_type(&all->a, &all->b);
  const fh_reduce_params norm = {FH_REDUCE_NORM, type, .order = order};
  if (order == 2 && type == ACL_FLOAT) return fh_emit_reduce(call, out, &all->b, &all->a, norm);
  const int axis = all->axis;
  const int64_t height = points_per_tile(all);
  const fh_view room = add_tile(call, type, all, height);
  for (int64_t first = 0; first < out->shape[axis] && fh_call_ok(call); first += height) {
    const fh_view a = fh_tile_of(&all->a, axis, first, height);
    const fh_view b = fh_tile_of(&all->b, axis, first, height);
    const fh_view distances = fh_tile_of(out, axis, first, height);
    const fh_view differences = fh_tile_of(&room, axis, 0, a.shape[axis]);
    fh_emit_subtract_points(call, type, &a, &b, &differences);
    fh_emit_reduce(call, &distances, &differences, NULL, norm);
  }
}

// The pairs need an axis of their own. Where none is free, the first axis is taken a part at a
// time.
static bool has_parts(const fh_view *view) { return view->rank == FH_MAX_RANK; }

static int64_t parts_in(const fh_view *view) { return has_parts(view) ? view->shape[0] : 1; }

static fh_view part_of(const fh_view *view, int64_t part) {
  return has_parts(view) ? fh_view_select(view, 0, view->shape[0] == 1 ? 0 : part) : *view;
}

// How many parts to plan. One of an empty `batched` is enough to check the other axes.
static int64_t expect_parts(fh_call *call, const fh_view *x1, const fh_view *x2,
                            const fh_view *batched) {
  const int64_t parts = parts_in(x1) == 1 ? parts_in(x2) : parts_in(x1);
  if (parts_in(batched) == parts && (parts_in(x2) == parts || parts_in(x2) == 1)) {
    return fh_view_count(batched) == 0 ? fh_min(parts, 1) : parts;
  }
  fh_refuse(call, "x1 has shape %s and x2 %s; expected batches that broadcast to that of %s",
            fh_shape_text(x1).text, fh_shape_text(x2).text, fh_shape_text(batched).text);
  return 0;
}

void fh_plan_cdist(fh_call *call, const fh_cdist_args *args) {
  const int64_t parts = expect_parts(call, args->x1, args->x2, args->out);
  for (int64_t i = 0; expect_order(call, args->p) && i < parts; i++) {
    const fh_view x1 = part_of(args->x1, i), x2 = part_of(args->x2, i),
                  part = part_of(args->out, i);
    pairs all;
    fh_view out;
    if (expect_pairs(call, &x1, &x2, &all) &&
        fh_expect_shape_loosely(call, &part, all.axis + 2, all.a.shape, &out) &&
        fh_view_count(&out) > 0) {
      emit_distances(call, &out, &all, args->p);
    }
  }
}

static void plan_gradient(fh_call *call, const fh_cdist_backward_args *args) {
  const double order = args->p == -1 ? INFINITY : args->p;
  pairs all;
  fh_view grad, distances, out;
  if (!expect_order(call, order) || !expect_pairs(call, args->x1, args->x2, &all)) return;
  const int axis = all.axis;
  const fh_view points = fh_view_select(&all.a, axis + 1, 0);
  if (!fh_expect_shape_loosely(call, args->grad, axis + 2, all.a.shape, &grad) ||
      !fh_expect_shape_loosely(call, args->cdist, axis + 2, all.a.shape, &distances) ||
      !fh_expect_shape_loosely(call, args->out, axis + 2, points.shape, &out)) {
    return;
  }
  if (order == 0 || fh_view_count(&all.a) == 0) return fh_emit_zeros(call, &out);
  grad = fh_as_column(&grad, &all.a);
  distances = fh_as_column(&distances, &all.a);
  const fh_dtype type = working_type(&all.a, &all.b);
  const int64_t height = points_per_tile(&all);
  const fh_view slope_room = add_tile(call, type, &all, height);
  // The largest difference is known by equalling the distance, so it is rounded alike.
  const bool rounds = isinf(order) && distances.dtype != type;
  const fh_view rounding_room = rounds ? add_tile(call, distances.dtype, &all, height) : slope_room;
  for (int64_t first = 0; first < out.shape[axis] && fh_call_ok(call); first += height) {
    const fh_view a = fh_tile_of(&all.a, axis, first, height),
                  b = fh_tile_of(&all.b, axis, first, height);
    const fh_view grads = fh_tile_of(&grad, axis, first, height),
                  sums = fh_tile_of(&out, axis, first, height);
    const fh_view norms = fh_tile_of(&distances, axis, first, height);
    const fh_view slopes = fh_tile_of(&slope_room, axis, 0, a.shape[axis]);
    const fh_view rounded = fh_tile_of(&rounding_room, axis, 0, a.shape[axis]);
    if (order == 2) {
      fh_emit_euclidean_slope(call, type, &a, &b, &norms, &grads, &slopes);
    } else {
      fh_emit_subtract_points(call, type, &a, &b, &rounded);
      fh_emit_distance_slope(call, type, &rounded, &norms, &grads, order, &slopes);
    }
    const fh_view terms = fh_view_transpose(&slopes, axis + 1, axis + 2);
    fh_emit_sum(call, &sums, &terms, NULL, 1);
  }
}

void fh_plan_cdist_backward(fh_call *call, const fh_cdist_backward_args *args) {
  expect_parts(call, args->x1, args->x2, args->grad);
  expect_parts(call, args->x1, args->x2, args->cdist);
  const int64_t parts = expect_parts(call, args->x1, args->x2, args->out);
  for (int64_t i = 0; i < parts && fh_call_ok(call); i++) {
    const fh_view grad = part_of(args->grad, i), x1 = part_of(args->x1, i),
                  x2 = part_of(args->x2, i);
    const fh_view cdist = part_of(args->cdist, i), out = part_of(args->out, i);
    plan_gradient(call, &(fh_cdist_backward_args){&grad, &x1, &x2, &cdist, args->p, &out});
  }
}

void fh_plan_pdist(fh_call *call, const fh_pdist_args *args) {
  const fh_view *x = args->self;
  const int64_t points = x->shape[0];
  fh_view out;
  if (!expect_order(call, args->p) ||
      !fh_expect_range(call, "the number of rows", points, 0, MOST_POINTS) ||
      !fh_expect_shape_loosely(call, args->out, 1, &(int64_t){points * (points - 1) / 2}, &out)) {
    return;
  }
  pairs all;
  if (points < 2 || !expect_pairs(call, x, x, &all)) return;
  // A band of the whole matrix at a time, of which what lies above the diagonal is kept.
  const fh_view room = fh_add_temporary(call, out.dtype, 2, (int64_t[]){BAND, points});
  for (int64_t first = 0, done = 0; first + 1 < points && fh_call_ok(call); first += BAND) {
    pairs some = {fh_tile_of(&all.a, 0, first, BAND), fh_tile_of(&all.b, 0, first, BAND)};
    some.a = fh_tile_of(&some.a, 1, first, points);
    some.b = fh_tile_of(&some.b, 1, first, points);
    const fh_view rows = fh_tile_of(&room, 0, 0, some.a.shape[0]);
    const fh_view band = fh_tile_of(&rows, 1, first, points);
    emit_distances(call, &band, &some, args->p);
    for (int64_t i = 0; i < band.shape[0] && first + i + 1 < points; i++) {
      const fh_view row = fh_view_select(&band, 0, i), later = fh_tile_of(&row, 0, i + 1, points);
      const fh_view distances = fh_tile_of(&out, 0, done, later.shape[0]);
      fh_emit_copy(call, &distances, &later);
      done += later.shape[0];
    }
  }
}
