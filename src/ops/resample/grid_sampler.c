// Formulas turn the grid into taps, and blend steps apply those to images whose channels come last.
#include "ops/resample/grid.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/tiles.h"
#include "prim/blend.h"

enum { CHANNELS = 1, FIRST_SPATIAL = 2, MOST_AXES = 3 };
enum { WORDS_PER_COORDINATE = 4, MOST_TILES = 64 };  // on each of two axes
enum { FEWEST_SHARED_ITEMS = 16 };
enum { LINEAR, NEAREST, CUBIC };

// FP32 holds every pixel's number up to this.
enum { LONGEST_AXIS = 1 << 24 };

typedef struct {
  const fh_view *input, *grid;
  int64_t mode, padding;
  bool aligns_corners;
  int axes;
  fh_dtype type;
  int64_t shape[FH_MAX_RANK];  // of the samples
} sampler;

// Each is [N, taps, points].
typedef struct {
  fh_view coordinates[MOST_AXES], along[MOST_AXES];  // an axis's coordinates, and its weights
  fh_view places;                                    // of all the taps
} taps;

static bool expect_sampler(fh_call *call, sampler *s, const fh_view *samples, fh_view *shaped) {
  const fh_view *input = s->input, *grid = s->grid;
  s->axes = input->rank - FIRST_SPATIAL;
  s->type = fh_compute_type(input->dtype);
  fh_view wanted = *grid;
  wanted.shape[0] = s->shape[0] = input->shape[0];
  wanted.shape[grid->rank - 1] = s->axes;
  s->shape[CHANNELS] = input->shape[CHANNELS];
  int64_t pixels = 1;
  for (int axis = FIRST_SPATIAL; axis < input->rank; axis++) {
    if (!fh_expect_range(call, "a spatial size of input", input->shape[axis], 1, LONGEST_AXIS) ||
        !fh_expect_range(call, "the area of input", pixels *= input->shape[axis], 1, INT32_MAX)) {
      return false;
    }
    s->shape[axis] = grid->shape[axis - 1];
  }
  return fh_expect_shape(call, grid, wanted.rank, wanted.shape) &&
         fh_expect_same_dtype(call, samples, input) &&
         fh_expect_shape_loosely(call, samples, input->rank, s->shape, shaped);
}

// The grid gives its coordinates from the last axis to the first.
static fh_view coordinates_of(const sampler *s, const fh_view *grid, int axis) {
  return fh_view_select(grid, grid->rank - 1, s->axes - 1 - axis);
}

// A dense temporary of this shape, and the same with the axes [first, first + count) as one.
typedef struct {
  fh_view shaped, flat;
} flattened;

static flattened add_flattened(fh_call *call, fh_dtype dtype, const fh_view *like, int first,
                               int count) {
  flattened made = {fh_add_temporary(call, dtype, like->rank, like->shape)};
  int64_t shape[FH_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
  for (int axis = 0, place = 0; axis < like->rank; axis++) {
    shape[place] *= made.shaped.shape[axis];
    place += axis < first || axis >= first + count - 1;
  }
  made.flat = fh_view_dense(dtype, like->rank - count + 1, shape);
  made.flat.slot = made.shaped.slot;
  return made;
}

// [N, pixels, C], and the same as [N, C, ...].
static flattened add_channels_last(fh_call *call, const sampler *s, const fh_view *image) {
  const fh_view moved = fh_view_move_axis(image, CHANNELS, image->rank - 1);
  flattened made = add_flattened(call, s->type, &moved, 1, s->axes);
  made.shaped = fh_view_move_axis(&made.shaped, image->rank - 1, CHANNELS);
  return made;
}

static fh_view emit_channels_last(fh_call *call, const sampler *s, const fh_view *image) {
  const flattened made = add_channels_last(call, s, image);
  fh_emit_convert(call, &made.shaped, image);
  return made.flat;
}

// [taps, 1]: how far each lies from the pixel below the coordinate.
static fh_view add_tap_offsets(fh_call *call, int64_t mode) {
  static const float offsets[] = {-1, 0, 1, 2};
  static const int counts[] = {[LINEAR] = 2, [NEAREST] = 1, [CUBIC] = 4};
  const fh_view list =
      fh_add_constant(call, "the taps", ACL_FLOAT, counts[mode], offsets + (mode != CUBIC));
  return fh_view_insert_axis(&list, 1, 1);
}

// [N, taps, points]. With the taps outermost, a map's rows run through the whole batch.
static fh_view add_per_tap(fh_call *call, fh_dtype dtype, const fh_view *like, int64_t count) {
  const fh_view made =
      fh_add_temporary(call, dtype, 3, (int64_t[]){count, like->shape[0], like->shape[2]});
  return fh_view_transpose(&made, 0, 1);
}

// Each tap has steps of its own, so that every step shares out the points alike.
static fh_view tap_of(const fh_view *table, int64_t tap) { return fh_view_select(table, 1, tap); }

// Every pair of a tap of `outer` and one of `inner`. `size` is that of the inner axis, for places.
static fh_view emit_joined(fh_call *call, const fh_view *outer, const fh_view *inner,
                           int64_t size) {
  const fh_view joined = add_per_tap(call, outer->dtype, outer, outer->shape[1] * inner->shape[1]);
  for (int64_t tap = 0; tap < joined.shape[1] && fh_call_ok(call); tap++) {
    const fh_view a = tap_of(outer, tap / inner->shape[1]),
                  b = tap_of(inner, tap % inner->shape[1]);
    const fh_view pair = tap_of(&joined, tap);
    if (outer->dtype == ACL_INT32) {
      fh_emit_join_places(call, &a, &b, size, &pair);
    } else {
      fh_emit_join_weights(call, outer->dtype, &a, &b, &pair);
    }
  }
  return joined;
}

static fh_view emit_weights(fh_call *call, const sampler *s, const taps *t) {
  fh_view weights = t->along[0];
  for (int axis = 1; axis < s->axes; axis++)
    weights = emit_joined(call, &weights, &t->along[axis], 0);
  return weights;
}

static double margin_of(const sampler *s) { return s->aligns_corners ? 0 : 0.5; }

static taps emit_taps(fh_call *call, const sampler *s) {
  const fh_view offsets = add_tap_offsets(call, s->mode);
  taps made = {0};
  for (int axis = 0; axis < s->axes; axis++) {
    const fh_view given = coordinates_of(s, s->grid, axis);
    const flattened dense = add_flattened(call, s->type, &given, 1, s->axes);
    fh_emit_convert(call, &dense.shaped, &given);
    made.coordinates[axis] = fh_view_insert_axis(&dense.flat, 1, offsets.shape[0]);
    const int64_t size = s->input->shape[FIRST_SPATIAL + axis];
    const fh_view places = add_per_tap(call, ACL_INT32, &made.coordinates[axis], offsets.shape[0]);
    made.along[axis] = add_per_tap(call, s->type, &places, offsets.shape[0]);
    for (int64_t tap = 0; tap < offsets.shape[0] && fh_call_ok(call); tap++) {
      const fh_view offset = fh_view_select(&offsets, 0, tap), place = tap_of(&places, tap);
      const fh_view weight = tap_of(&made.along[axis], tap);
      fh_emit_place_grid_taps(call, s->type, &dense.flat, &offset, s->mode, s->padding,
                              (double)(size - 1), margin_of(s), &place, &weight);
    }
    made.places = axis ? emit_joined(call, &made.places, &places, size) : places;
  }
  return made;
}

static void emit_blend(fh_call *call, fh_blend_operand result, const fh_view *points,
                       const fh_view *rows, const fh_view *weights, const fh_view *places) {
  fh_operand operands[] = {fh_reads(points), fh_reads(rows), fh_reads(weights), fh_reads(places)};
  operands[result].access = FH_WRITE;
  const fh_blend_params params = {result};
  fh_add_step(call, FH_PRIM_BLEND, FH_BLEND_OPERANDS, operands, &params, sizeof params);
}

// How many slices of the grid on `axis` have taps that fit the cache together.
static int64_t slices_per_tile(const fh_view *grid, int axis) {
  const double coordinates = (double)fh_view_count(grid) / (double)grid->shape[axis];
  return fh_max(fh_slices_per_tile(grid->shape[axis], WORDS_PER_COORDINATE * coordinates),
                fh_ceil_div(grid->shape[axis], MOST_TILES));
}

static void emit_samples(fh_call *call, sampler s, const fh_view *out) {
  const fh_view rows = emit_channels_last(call, &s, s.input), whole = *s.grid;
  const int64_t height = slices_per_tile(&whole, 1);
  for (int64_t first = 0; first < whole.shape[1] && fh_call_ok(call); first += height) {
    const fh_view grid = fh_tile_of(&whole, 1, first, height);
    const fh_view band = fh_tile_of(out, FIRST_SPATIAL, first, height);
    s.grid = &grid;
    const taps t = emit_taps(call, &s);
    const fh_view weights = emit_weights(call, &s, &t);
    const flattened points = add_channels_last(call, &s, &band);
    emit_blend(call, FH_BLEND_POINTS, &points.flat, &rows, &weights, &t.places);
    fh_emit_convert(call, &band, &points.shaped);
  }
}

void fh_plan_grid_sampler2_d(fh_call *call, const fh_grid_sampler2_d_args *args) {
  sampler s = {args->input, args->grid, args->interpolation_mode, args->padding_mode,
               args->align_corners};
  fh_view out;
  if (!expect_sampler(call, &s, args->out, &out) || fh_view_count(&out) == 0) return;
  const int64_t items = slices_per_tile(args->grid, 0);
  for (int64_t first = 0; first < out.shape[0] && fh_call_ok(call); first += items) {
    const fh_view input = fh_tile_of(args->input, 0, first, items);
    const fh_view grid = fh_tile_of(args->grid, 0, first, items);
    const fh_view samples = fh_tile_of(&out, 0, first, items);
    s.input = &input, s.grid = &grid;
    emit_samples(call, s, &samples);
  }
}

static void emit_input_gradient(fh_call *call, const sampler *s, const taps *t,
                                const fh_view *points, const fh_view *grad_input) {
  const fh_view weights = emit_weights(call, s, t);
  const flattened rows = add_channels_last(call, s, grad_input);
  emit_blend(call, FH_BLEND_ROWS, points, &rows.flat, &weights, &t->places);
  fh_emit_convert(call, grad_input, &rows.shaped);
}

// The gradient of each tap's weight, times that weight's derivative along an axis.
static void emit_grid_gradient(fh_call *call, const sampler *s, const taps *t,
                               const fh_view *points, const fh_view *grad_grid) {
  const fh_view rows = emit_channels_last(call, s, s->input);
  const fh_view grad_weights = add_per_tap(call, s->type, &t->places, t->places.shape[1]);
  emit_blend(call, FH_BLEND_WEIGHTS, points, &rows, &grad_weights, &t->places);
  const fh_view offsets = add_tap_offsets(call, s->mode);
  for (int axis = 0; axis < s->axes; axis++) {
    taps sloped = *t;
    sloped.along[axis] = add_per_tap(call, s->type, &t->places, offsets.shape[0]);
    fh_emit_slope_grid_taps(call, s->type, &t->coordinates[axis], &offsets, s->mode, s->padding,
                            (double)(s->input->shape[FIRST_SPATIAL + axis] - 1), margin_of(s),
                            &sloped.along[axis]);
    const fh_view slopes = emit_weights(call, s, &sloped);
    const fh_view terms = fh_view_transpose(&grad_weights, 1, 2);
    const fh_view factors = fh_view_transpose(&slopes, 1, 2);
    const fh_view target = coordinates_of(s, grad_grid, axis);
    const flattened sums = add_flattened(call, s->type, &target, 1, s->axes);
    fh_emit_sum(call, &sums.flat, &terms, &factors, 1);
    fh_emit_convert(call, &target, &sums.shaped);
  }
}

static bool expect_gradient(fh_call *call, const fh_view *gradient, const fh_view *of) {
  return !gradient || fh_expect_shape(call, gradient, of->rank, of->shape);
}

void fh_plan_grid_sampler2_d_backward(fh_call *call, const fh_grid_sampler2_d_backward_args *args) {
  sampler s = {args->input, args->grid, args->interpolation_mode, args->padding_mode,
               args->align_corners};
  const fh_view *grad_input = args->grad_input, *grad_grid = args->grad_grid;
  fh_view grad_output;
  if (!expect_sampler(call, &s, args->grad_output, &grad_output) ||
      !expect_gradient(call, grad_input, s.input) || !expect_gradient(call, grad_grid, s.grid)) {
    return;
  }
  const bool is_empty = fh_view_count(&grad_output) == 0;
  if (grad_input && is_empty) fh_emit_zeros(call, grad_input);
  if (grad_grid && (is_empty || s.mode == NEAREST)) fh_emit_zeros(call, grad_grid);
  if (is_empty) return;
  // Threads share the items of a tile, since all the points of one add to the same rows.
  const int64_t items = fh_max(slices_per_tile(args->grid, 0), FEWEST_SHARED_ITEMS);
  for (int64_t first = 0; first < grad_output.shape[0] && fh_call_ok(call); first += items) {
    const fh_view input = fh_tile_of(args->input, 0, first, items);
    const fh_view grid = fh_tile_of(args->grid, 0, first, items);
    const fh_view grads = fh_tile_of(&grad_output, 0, first, items);
    s.input = &input, s.grid = &grid;
    const taps t = emit_taps(call, &s);
    const fh_view points = emit_channels_last(call, &s, &grads);
    if (grad_input) {
      const fh_view part = fh_tile_of(grad_input, 0, first, items);
      emit_input_gradient(call, &s, &t, &points, &part);
    }
    if (grad_grid && s.mode != NEAREST) {
      const fh_view part = fh_tile_of(grad_grid, 0, first, items);
      emit_grid_gradient(call, &s, &t, &points, &part);
    }
  }
}
