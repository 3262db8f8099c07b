// A convolution is a matrix product of the weights with the input's windows or, when each output
// channel sees one input channel, a weighted sum over those windows. A transposed convolution is
// several plain ones. A 1-D convolution is a 2-D one of height 1.
#include <inttypes.h>

#include "base/arith.h"
#include "ops/convolution/convolution.ops.h"
#include "ops/convolution/window.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/gemm.h"
#include "plan/reduce.h"

// Windows are laid out as columns for as many images at a time as make about this many elements.
enum { COLUMN_ELEMENTS = 1 << 21 };

// Axes of the images below; the weights share the last three.
enum { GROUP = 1, CHANNEL = 2, DOWN = 3, RANK = 5 };

typedef struct {
  fh_view input;   // [N, G, C, H, W]
  fh_view weight;  // [G, O, C, KH, KW]
  fh_view out;     // [N, G, O, OH, OW]
  fh_view bias;    // [G, O, 1, 1]
  bool has_bias;
  fh_window windows[2];
} problem;

static void emit_bias_alone(fh_call *call, const problem *p) {
  if (p->has_bias) {
    fh_emit_convert(call, &p->out, &p->bias);
  } else {
    fh_emit_zeros(call, &p->out);
  }
}

static void emit_depthwise(fh_call *call, const problem *p, const fh_view *windows) {
  fh_view taps = *windows;  // [N, G, 1, OH, OW, KH, KW]
  taps.shape[CHANNEL] = p->out.shape[CHANNEL];
  taps.stride[CHANNEL] = 0;
  fh_view weights = fh_view_insert_axis(&p->weight, 2, 1);
  fh_view_broadcast(&weights, taps.rank, taps.shape, &weights);
  const fh_view sums = p->has_bias ? fh_add_temporary(call, ACL_FLOAT, RANK, p->out.shape) : p->out;
  fh_emit_sum(call, &sums, &taps, &weights, 1);
  if (p->has_bias) fh_emit_add_bias(call, &sums, &p->bias, &p->out);
}

// An operand of the product: a view under a matrix's shape or, if no strides can express that, a
// buffer that it is copied through.
typedef struct {
  fh_view view, matrices;
  bool is_buffered;
} flattening;

static flattening flatten(fh_call *call, const fh_view *view, int rank, int64_t *shape,
                          int64_t buffered_length) {
  flattening flat = {*view};
  flat.is_buffered = !fh_view_reshape(view, rank, shape, &flat.matrices);
  if (flat.is_buffered) {
    shape[0] = buffered_length;
    flat.matrices = fh_add_temporary(call, view->dtype, rank, shape);
  }
  return flat;
}

static fh_view matrices_of(const flattening *flat, int64_t first, int64_t count) {
  return fh_view_slice(&flat->matrices, 0, flat->is_buffered ? 0 : first, count, 1);
}

static void emit_exchange(fh_call *call, const flattening *flat, int64_t first, int64_t count,
                          bool fills_buffer) {
  if (!flat->is_buffered || !fh_call_ok(call)) return;
  const fh_view part = fh_view_slice(&flat->view, 0, first, count, 1);
  fh_view buffer = matrices_of(flat, first, count);
  fh_view_reshape(&buffer, part.rank, part.shape, &buffer);
  fh_emit_copy(call, fills_buffer ? &buffer : &part, fills_buffer ? &part : &buffer);
}

static void emit_products(fh_call *call, const problem *p, const fh_view *windows) {
  const int64_t *shape = p->out.shape, batch = shape[0], groups = shape[GROUP];
  const int64_t depth =
      p->weight.shape[CHANNEL] * p->weight.shape[DOWN] * p->weight.shape[DOWN + 1];
  const int64_t places = shape[DOWN] * shape[DOWN + 1];
  const int64_t images = fh_min(batch, COLUMN_ELEMENTS / (groups * depth * places) + 1);
  const fh_view unfolded = fh_windows_as_columns(windows);
  const flattening weights =
      flatten(call, &p->weight, 3, (int64_t[]){groups, shape[CHANNEL], depth}, groups);
  const flattening columns =
      flatten(call, &unfolded, 4, (int64_t[]){batch, groups, depth, places}, images);
  const flattening results =
      flatten(call, &p->out, 4, (int64_t[]){batch, groups, shape[CHANNEL], places}, images);
  const fh_view bias = p->has_bias ? fh_view_select(&p->bias, 3, 0) : p->bias;

  emit_exchange(call, &weights, 0, groups, true);
  const int64_t step = columns.is_buffered || results.is_buffered ? images : batch;
  for (int64_t first = 0; first < batch && fh_call_ok(call); first += step) {
    const int64_t count = fh_min(step, batch - first);
    const fh_view b = matrices_of(&columns, first, count),
                  out = matrices_of(&results, first, count);
    emit_exchange(call, &columns, first, count, true);
    fh_emit_gemm(call, &(fh_gemm){.out = &out,
                                  .a = &weights.matrices,
                                  .b = &b,
                                  .addend = p->has_bias ? &bias : NULL,
                                  .alpha = 1,
                                  .beta = p->has_bias});
    emit_exchange(call, &results, first, count, false);
  }
}

static void emit_plain(fh_call *call, const problem *p) {
  const fh_view windows = fh_emit_windows(call, &p->input, p->windows, fh_number_from_integer(0));
  if (fh_call_ok(call))
    (p->input.shape[CHANNEL] == 1 ? emit_depthwise : emit_products)(call, p, &windows);
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
  return b == 0 ? a : greatest_common_divisor(b, a % b);
}

// In a transposed convolution, input i and tap t add to output i * stride + t * dilation - before.
// Taps this far apart reach the same outputs, and the others never do.
static int64_t tap_period(const fh_window *window) {
  return window->stride / greatest_common_divisor(window->stride, window->dilation);
}

// Narrows axis `i` of a transposed problem to the outputs that `first_tap` reaches. What is left is
// a plain convolution with those taps reversed.
static void take_phase(problem *p, int i, int64_t first_tap) {
  const fh_window whole = p->windows[i];
  const int64_t period = tap_period(&whole), taps = fh_ceil_div(whole.taps - first_tap, period);
  const int64_t spacing = whole.dilation * period / whole.stride;
  const int64_t origin = first_tap * whole.dilation - whole.before;
  const int64_t first_input = fh_ceil_div(-origin, whole.stride);
  const int64_t first_output = origin + first_input * whole.stride;
  const int64_t count = fh_max(fh_ceil_div(whole.count - first_output, whole.stride), 0);
  p->windows[i] = (fh_window){taps, 1, spacing, (taps - 1) * spacing - first_input, .count = count};
  p->weight = fh_view_slice(&p->weight, DOWN + i, first_tap + (taps - 1) * period, taps, -period);
  p->out = fh_view_slice(&p->out, DOWN + i, first_output, count, whole.stride);
}

static void emit_transposed(fh_call *call, const problem *p) {
  int64_t phases[2];
  for (int i = 0; i < 2; i++) phases[i] = fh_min(p->windows[i].taps, tap_period(&p->windows[i]));
  if (phases[0] < p->windows[0].stride || phases[1] < p->windows[1].stride)
    emit_bias_alone(call, p);
  for (int64_t n = 0; n < phases[0] * phases[1] && fh_call_ok(call); n++) {
    problem phase = *p;
    take_phase(&phase, 0, n / phases[1]);
    take_phase(&phase, 1, n % phases[1]);
    if (fh_view_count(&phase.out) > 0) emit_plain(call, &phase);
  }
}

typedef struct {
  int64_t stride[2], padding[2], dilation[2], output_padding[2];
  int64_t groups;
  bool transposed;
} attributes;

static fh_view with_two_axes(const fh_view *view) {
  return view->rank == 3 ? fh_view_insert_axis(view, 2, 1) : *view;
}

static bool expect_channels(fh_call *call, const fh_view *input, const fh_view *weight,
                            const attributes *given, problem *p) {
  const int64_t groups = given->groups, channels = input->shape[1];
  if (!fh_expect_range(call, "weight's rank", weight->rank, input->rank, input->rank) ||
      !fh_expect_range(call, "groups", groups, 1, fh_max(channels, 1))) {
    return false;
  }
  if (channels % groups != 0 || weight->shape[0] % groups != 0 ||
      (given->transposed ? weight->shape[0] != channels : weight->shape[1] != channels / groups)) {
    return fh_refuse(call,
                     "weight has shape %s; for %" PRId64 " input channels in %" PRId64
                     " groups, expected %s",
                     fh_shape_text(weight).text, channels, groups,
                     given->transposed ? "[input channels, output channels / groups, ...]"
                                       : "[output channels, input channels / groups, ...]");
  }
  const fh_view image = with_two_axes(input), kernels = with_two_axes(weight);
  p->input = fh_view_split_axis(&image, 1, groups);
  p->weight = fh_view_split_axis(&kernels, 0, groups);
  if (given->transposed) p->weight = fh_view_transpose(&p->weight, 1, 2);
  return true;
}

static bool count_transposed_outputs(fh_call *call, fh_window *window, int64_t size,
                                     int64_t extra) {
  if (!fh_expect_range(call, "outputPadding", extra, 0,
                       fh_max(window->stride, window->dilation) - 1) ||
      !fh_expect_range(call, "the size of a spatial axis of input", size, 1, INT32_MAX)) {
    return false;
  }
  window->count = (size - 1) * window->stride + (window->taps - 1) * window->dilation + 1 + extra -
                  2 * window->before;
  return window->count > 0 ||
         fh_refuse(call, "padding is %" PRId64 ", which leaves no output", window->before);
}

static bool expect_windows(fh_call *call, const attributes *given, problem *p) {
  for (int i = 0; i < 2; i++) {
    const int64_t size = p->input.shape[DOWN + i], taps = p->weight.shape[DOWN + i];
    fh_window *window = &p->windows[i];
    *window = (fh_window){taps, given->stride[i], given->dilation[i], given->padding[i],
                          given->padding[i]};
    if (!fh_expect_range(call, "the size of a spatial axis of weight", taps, 1, INT32_MAX))
      return false;
    if (given->transposed ? !count_transposed_outputs(call, window, size, given->output_padding[i])
                          : !fh_count_windows(call, window, size, false)) {
      return false;
    }
  }
  return true;
}

static bool expect_outputs(fh_call *call, int rank, const fh_view *bias, const fh_view *out,
                           problem *p) {
  const int64_t groups = p->weight.shape[0], channels = groups * p->weight.shape[1];
  int64_t shape[4] = {p->input.shape[0], channels, p->windows[0].count};
  shape[rank - 1] = p->windows[1].count;
  fh_view view;
  if (!fh_expect_shape_loosely(call, out, rank, shape, &view)) return false;
  view = with_two_axes(&view);
  p->out = fh_view_split_axis(&view, 1, groups);
  p->has_bias = bias != NULL;
  if (!bias) return true;
  return fh_expect_shape(call, bias, 1, &channels) &&
         fh_view_reshape(bias, 4, (int64_t[]){groups, channels / groups, 1, 1}, &p->bias);
}

void fh_plan_convolution(fh_call *call, const fh_convolution_args *args) {
  const fh_view *input = args->input;
  const int axes = input->rank - 2;
  attributes given = {.groups = args->groups, .transposed = args->transposed};
  fh_expect_pair(call, "stride", args->stride, axes, 1, given.stride);
  fh_expect_pair(call, "padding", args->padding, axes, 0, given.padding);
  fh_expect_pair(call, "dilation", args->dilation, axes, 1, given.dilation);
  if (args->transposed && args->output_padding.count > 0) {
    fh_expect_pair(call, "outputPadding", args->output_padding, axes, 0, given.output_padding);
  }
  problem p = {0};
  if (expect_channels(call, input, args->weight, &given, &p) && expect_windows(call, &given, &p) &&
      expect_outputs(call, input->rank, args->bias, args->out, &p) && fh_view_count(&p.out) > 0) {
    (input->shape[1] == 0 ? emit_bias_alone
     : given.transposed   ? emit_transposed
                          : emit_plain)(call, &p);
  }
}
