// A pointwise convolution is a matrix product, and a transposed one is several plain ones. The rest
// reach the primitive in the layouts that it reads in place; a copy costs far less than the taps.
#include "plan/convolution.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/cube_math.h"
#include "plan/product.h"
#include "plan/tiles.h"

enum {
  BATCH = FH_CONVOLUTION_BATCH,
  GROUP = FH_CONVOLUTION_GROUP,
  CHANNEL = FH_CONVOLUTION_CHANNEL,
  SPACE = FH_CONVOLUTION_SPACE,
  WIDTH = FH_CONVOLUTION_WIDTH,
  RANK = FH_CONVOLUTION_RANK,
};

static void emit_bias_alone(fh_call *call, const fh_view *target, const fh_view *bias) {
  if (!bias) return fh_emit_zeros(call, target);
  fh_view column = *bias;
  while (column.rank < RANK - 1) column = fh_view_insert_axis(&column, column.rank, 1);
  fh_emit_convert(call, target, &column);
}

// Whether each output along the axis has one tap, at its own place.
static bool is_pointwise_along(const fh_convolution *c, int axis) {
  const fh_sliding *sliding = &c->params.axes[axis - SPACE];
  const int64_t size = c->image.shape[axis];
  return c->weight.shape[axis] == 1 && sliding->before == 0 && c->out.shape[axis] == size &&
         (sliding->stride == 1 || size == 1);
}

// Kernels work along the width, so a width of 1 gives up its place.
static void drop_unit_width(fh_convolution *c) {
  for (int tries = 1; tries < FH_CONVOLUTION_AXES; tries++) {
    if (c->image.shape[WIDTH] > 1 || !is_pointwise_along(c, WIDTH)) return;
    c->image = fh_view_move_axis(&c->image, WIDTH, SPACE);
    c->weight = fh_view_move_axis(&c->weight, WIDTH, SPACE);
    c->out = fh_view_move_axis(&c->out, WIDTH, SPACE);
    const fh_sliding *old = c->params.axes;
    c->params = (fh_convolution_params){{old[2], old[0], old[1]}, c->params.may_round};
  }
}

typedef struct {
  fh_view image, weight, out;  // [N, G, C, pixels], [G, O, C] and [N, G, O, pixels]
} matrices;

static bool as_matrices(const fh_convolution *c, matrices *found) {
  for (int axis = SPACE; axis < RANK; axis++) {
    if (!is_pointwise_along(c, axis)) return false;
  }
  found->weight = c->weight;
  found->weight.rank = SPACE;
  return c->image.shape[CHANNEL] > 1 && fh_convolution_planes(&c->image, &found->image) &&
         fh_convolution_planes(&c->out, &found->out);
}

// A product for each of many small planes leaves vectors part empty; the primitive joins them.
static bool has_many_small_planes(const fh_view *planes) {
  enum { SMALL_PLANE = 256 };
  return planes->shape[BATCH] > 1 && planes->stride[SPACE] == 1 && planes->shape[SPACE] > 1 &&
         planes->shape[SPACE] < SMALL_PLANE;
}

static bool has_dense_rows(const fh_view *view) {
  return view->shape[WIDTH] == 1 || view->stride[WIDTH] == 1;
}

// With one channel a group, outputs are written row by row, and may be every other element.
static bool serves_as_out(const fh_convolution *c) {
  fh_view planes;
  if (c->image.shape[CHANNEL] == 1 && c->out.shape[CHANNEL] == 1) {
    return has_dense_rows(&c->out) || c->out.stride[WIDTH] == 2;
  }
  return has_dense_rows(&c->out) && fh_convolution_planes(&c->out, &planes);
}

static bool serves_as_weight(const fh_view *weight) {
  fh_filters filters;
  return fh_convolution_filters(weight, &filters);
}

static fh_view add_like(fh_call *call, const fh_view *view) {
  return fh_add_temporary(call, view->dtype, view->rank, view->shape);
}

// A copy whose channels are adjacent.
static fh_view emit_channels_last(fh_call *call, const fh_view *weight) {
  const fh_view moved = fh_view_move_axis(weight, CHANNEL, WIDTH);
  const fh_view dense = fh_emit_dense(call, &moved);
  return fh_view_move_axis(&dense, WIDTH, CHANNEL);
}

// Depthwise layers go by channel if they are laid out so, or have planes too small to fill vectors.
static bool goes_by_channel(const fh_convolution *c) {
  enum { SMALL_PLANE = 100 };
  return fh_convolution_is_by_channel(&c->image, &c->weight, &c->out, &c->params) &&
         ((c->image.stride[GROUP] == 1 && c->out.stride[GROUP] == 1) ||
          fh_min(fh_convolution_area(&c->image), fh_convolution_area(&c->out)) <= SMALL_PLANE);
}

// `view`, or a temporary of its shape, with adjacent groups.
static fh_view add_by_channel(fh_call *call, const fh_view *view, bool is_read) {
  if (view->stride[GROUP] == 1) return *view;
  const fh_view moved = fh_view_move_axis(view, GROUP, WIDTH);
  const fh_view dense = is_read ? fh_emit_dense(call, &moved) : add_like(call, &moved);
  return fh_view_move_axis(&dense, WIDTH, GROUP);
}

typedef void emitter(fh_call *call, const fh_convolution *c, const fh_view *bias);

static void emit_by_channel(fh_call *call, fh_convolution c, const fh_view *bias, emitter *emit) {
  const fh_view out = c.out;
  c.image = add_by_channel(call, &c.image, true);
  c.out = add_by_channel(call, &out, false);
  emit(call, &c, bias);
  if (out.stride[GROUP] != 1) fh_emit_copy(call, &out, &c.out);
}

static void add_step(fh_call *call, const fh_convolution *c, const fh_view *bias, int written) {
  fh_operand operands[FH_CONVOLUTION_OPERANDS] = {
      [FH_CONVOLUTION_IMAGE] = fh_reads(&c->image),
      [FH_CONVOLUTION_WEIGHT] = fh_reads(&c->weight),
      [FH_CONVOLUTION_OUT] = fh_reads(&c->out),
      [FH_CONVOLUTION_BIAS] = fh_reads(bias),
  };
  operands[written].access = FH_WRITE;
  fh_add_step(call, FH_PRIM_CONVOLUTION, FH_CONVOLUTION_OPERANDS, operands, &c->params,
              sizeof c->params);
}

static void add_forward_step(fh_call *call, const fh_convolution *c, const fh_view *bias) {
  add_step(call, c, bias, FH_CONVOLUTION_OUT);
}

void fh_emit_convolution(fh_call *call, const fh_convolution *convolution, const fh_view *bias) {
  fh_convolution c = *convolution;
  if (!fh_call_ok(call) || fh_view_count(&c.out) == 0) return;
  if (fh_view_count(&c.image) == 0) return emit_bias_alone(call, &c.out, bias);
  matrices m;
  if (as_matrices(&c, &m) && !has_many_small_planes(&m.out)) {
    const fh_view column = bias ? fh_view_insert_axis(bias, 2, 1) : m.out;
    return fh_emit_product(call, &(fh_product){&m.out, &m.weight, &m.image, bias ? &column : NULL});
  }
  fh_round_factor(call, &c.image);
  fh_round_factor(call, &c.weight);
  drop_unit_width(&c);
  if (goes_by_channel(&c)) return emit_by_channel(call, c, bias, add_forward_step);
  if (!has_dense_rows(&c.image)) c.image = fh_emit_dense(call, &c.image);
  if (!serves_as_weight(&c.weight)) {
    c.weight = c.weight.stride[CHANNEL] == 1 ? emit_channels_last(call, &c.weight)
                                             : fh_emit_dense(call, &c.weight);
  }
  const fh_view out = c.out;
  const bool is_buffered = !serves_as_out(&c);
  if (is_buffered) c.out = add_like(call, &out);
  add_forward_step(call, &c, bias);
  if (is_buffered) fh_emit_copy(call, &out, &c.out);
}

void fh_emit_weight_gradient(fh_call *call, const fh_convolution *convolution) {
  fh_convolution c = *convolution;
  if (!fh_call_ok(call) || fh_view_count(&c.weight) == 0) return;
  if (fh_view_count(&c.image) == 0 || fh_view_count(&c.out) == 0) {
    return fh_emit_zeros(call, &c.weight);
  }
  matrices m;
  if (as_matrices(&c, &m)) {
    const fh_view a = fh_view_permute(&m.out, (int[]){1, 0, 2, 3});
    const fh_view b = fh_view_permute(&m.image, (int[]){1, 0, 3, 2});
    return fh_emit_product(call, &(fh_product){&m.weight, &a, &b, .reduces = true});
  }
  fh_round_factor(call, &c.image);
  fh_round_factor(call, &c.out);
  drop_unit_width(&c);
  if (goes_by_channel(&c)) {
    c.image = add_by_channel(call, &c.image, true);
    c.out = add_by_channel(call, &c.out, true);
    return add_step(call, &c, NULL, FH_CONVOLUTION_WEIGHT);
  }
  if (!has_dense_rows(&c.image)) c.image = fh_emit_dense(call, &c.image);
  if (!serves_as_out(&c)) c.out = fh_emit_dense(call, &c.out);
  const fh_view weight = c.weight;
  const bool is_buffered = !serves_as_weight(&weight);
  if (is_buffered) c.weight = add_like(call, &weight);
  add_step(call, &c, NULL, FH_CONVOLUTION_WEIGHT);
  if (is_buffered) fh_emit_copy(call, &weight, &c.weight);
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
  return b == 0 ? a : greatest_common_divisor(b, a % b);
}

// In a transposed convolution, input i and tap t add to output i * stride + t * dilation - before.
// Taps this far apart reach the same outputs, and the others never do.
static int64_t tap_period(const fh_sliding *sliding) {
  return sliding->stride / greatest_common_divisor(sliding->stride, sliding->dilation);
}

// Narrows an axis of a transposed convolution to the outputs that `first_tap` reaches. What is left
// is a plain convolution with those taps reversed.
static void take_phase(fh_convolution *c, int axis, int64_t first_tap) {
  const fh_sliding whole = c->params.axes[axis - SPACE];
  const int64_t period = tap_period(&whole);
  const int64_t taps = fh_ceil_div(c->weight.shape[axis] - first_tap, period);
  const int64_t spacing = whole.dilation * period / whole.stride;
  const int64_t origin = first_tap * whole.dilation - whole.before;
  const int64_t first_input = fh_ceil_div(-origin, whole.stride);
  const int64_t first_output = origin + first_input * whole.stride;
  const int64_t count = fh_max(fh_ceil_div(c->out.shape[axis] - first_output, whole.stride), 0);
  c->params.axes[axis - SPACE] = (fh_sliding){1, spacing, (taps - 1) * spacing - first_input};
  c->weight = fh_view_slice(&c->weight, axis, first_tap + (taps - 1) * period, taps, -period);
  c->out = fh_view_slice(&c->out, axis, count > 0 ? first_output : 0, count, whole.stride);
}

static void emit_phases(fh_call *call, const fh_convolution *c, const fh_view *bias, int axis) {
  if (axis == RANK) return fh_emit_convolution(call, c, bias);
  const int64_t phases = fh_min(c->weight.shape[axis], tap_period(&c->params.axes[axis - SPACE]));
  for (int64_t tap = 0; tap < phases && fh_call_ok(call); tap++) {
    fh_convolution phase = *c;
    take_phase(&phase, axis, tap);
    emit_phases(call, &phase, bias, axis + 1);
  }
}

static bool leaves_gaps(const fh_convolution *c) {
  for (int axis = SPACE; axis < RANK; axis++) {
    const fh_sliding *sliding = &c->params.axes[axis - SPACE];
    if (fh_min(c->weight.shape[axis], tap_period(sliding)) < sliding->stride) return true;
  }
  return false;
}

static void emit_all_phases(fh_call *call, const fh_convolution *c, const fh_view *bias) {
  if (leaves_gaps(c)) emit_bias_alone(call, &c->out, bias);
  emit_phases(call, c, bias, SPACE);
}

// A depthwise phase is too light to hide its pass over the whole output, so a few groups at a time
// take all their phases while they are in the cache.
static void emit_phases_by_groups(fh_call *call, const fh_convolution *c, const fh_view *bias) {
  enum { CACHES = 4 };  // a tile is shared among threads
  const int64_t groups = c->out.shape[GROUP];
  const int64_t most = CACHES * fh_slices_per_tile(groups, (double)fh_view_count(&c->out) / groups);
  for (int64_t first = 0; first < groups && fh_call_ok(call); first += most) {
    const fh_convolution some = {fh_tile_of(&c->image, GROUP, first, most),
                                 fh_tile_of(&c->weight, 0, first, most),
                                 fh_tile_of(&c->out, GROUP, first, most), c->params};
    const fh_view some_bias = bias ? fh_tile_of(bias, 0, first, most) : some.out;
    emit_all_phases(call, &some, bias ? &some_bias : NULL);
  }
}

void fh_emit_transposed_convolution(fh_call *call, const fh_convolution *convolution,
                                    const fh_view *bias) {
  fh_convolution c = {convolution->out, fh_view_transpose(&convolution->weight, 1, CHANNEL),
                      convolution->image, convolution->params};
  if (!fh_call_ok(call) || fh_view_count(&c.out) == 0) return;
  if (fh_view_count(&c.image) == 0) return emit_bias_alone(call, &c.out, bias);
  if (goes_by_channel(&c)) return emit_by_channel(call, c, bias, emit_all_phases);
  if (fh_convolution_area(&c.weight) > 1) {
    // Once, for all the phases. Each then takes whole runs of channels.
    if (c.weight.shape[CHANNEL] > 1) c.weight = emit_channels_last(call, &c.weight);
    if (!has_dense_rows(&c.image)) c.image = fh_emit_dense(call, &c.image);
  }
  const bool is_light = c.image.shape[CHANNEL] == 1 && c.params.axes[WIDTH - SPACE].stride > 1;
  (is_light ? emit_phases_by_groups : emit_all_phases)(call, &c, bias);
}
