// The convolutions and their gradients. Fewer dimensions are three, with outer sizes of 1.
#include "plan/convolution.h"
#include "plan/cube_math.h"

#include <inttypes.h>

#include "base/arith.h"
#include "ops/convolution/convolution.ops.h"
#include "ops/convolution/window.h"
#include "plan/reduce.h"

enum { AXES = FH_CONVOLUTION_AXES, SPACE = FH_CONVOLUTION_SPACE };

// In PyTorch's layouts: [N, C, ...] and [O, C / groups, ...], or transposed [C, O / groups, ...].
typedef struct {
  const fh_view *input, *weight, *output;
  fh_ints stride, padding, dilation, output_padding;
  int64_t groups;
  bool transposed;
  int cube_math_type;
} layer;

// The same as the primitive has them. A transposed layer's output is the image.
typedef struct {
  fh_view input, weight, output;
  fh_convolution_params params;
} shaped_layer;

static fh_view grouped(const fh_view *view, int axis, int64_t groups) {
  fh_view split = fh_view_split_axis(view, axis, groups);
  while (split.rank < FH_CONVOLUTION_RANK) split = fh_view_insert_axis(&split, SPACE, 1);
  return split;
}

static bool expect_channels(fh_call *call, const layer *l) {
  const int64_t groups = l->groups, channels = l->input->shape[1], *shape = l->weight->shape;
  if (!fh_expect_range(call, "weight's rank", l->weight->rank, l->input->rank, l->input->rank) ||
      !fh_expect_range(call, "groups", groups, 1, channels > 0 ? channels : INT32_MAX)) {
    return false;
  }
  if (channels % groups == 0 && shape[0] % groups == 0 &&
      (l->transposed ? shape[0] == channels && shape[1] <= INT64_MAX / groups
                     : shape[1] == channels / groups)) {
    return true;
  }
  return fh_refuse(call,
                   "weight has shape %s; for %" PRId64 " input channels in %" PRId64
                   " groups, expected %s",
                   fh_shape_text(l->weight).text, channels, groups,
                   l->transposed ? "[input channels, output channels / groups, ...]"
                                 : "[output channels, input channels / groups, ...]");
}

static bool count_transposed_outputs(fh_call *call, fh_window *window, int64_t size,
                                     int64_t extra) {
  if (!fh_expect_range(call, "outputPadding", extra, 0,
                       fh_max(window->stride, window->dilation) - 1) ||
      !fh_expect_range(call, "the size of a spatial axis of input", size, 1, INT32_MAX)) {
    return false;
  }
  window->count = (size - 1) * window->stride + (window->taps - 1) * window->dilation + 1 + extra -
                  window->before - window->after;
  return window->count > 0 ||
         fh_refuse(call, "padding is %" PRId64 ", which leaves no output", window->before);
}

// In two dimensions, four values are top, bottom, left and right.
static bool expect_padding(fh_call *call, fh_ints given, int axes, int64_t *before,
                           int64_t *after) {
  fh_ints sides[] = {given, given};
  int64_t pairs[2][2];
  for (int side = 0; side < 2 && axes == 2 && given.count == 4; side++) {
    pairs[side][0] = given.values[side];
    pairs[side][1] = given.values[2 + side];
    sides[side] = (fh_ints){2, pairs[side]};
  }
  return fh_expect_for_axes(call, "padding", sides[0], axes, 0, before) &&
         fh_expect_for_axes(call, "padding", sides[1], axes, 0, after);
}

// Sets the output's spatial sizes.
static bool expect_windows(fh_call *call, const layer *l, int64_t *sizes,
                           fh_convolution_params *params) {
  const int axes = l->input->rank - 2;
  int64_t stride[AXES], before[AXES], after[AXES], dilation[AXES], extra[AXES] = {0};
  if (!fh_expect_for_axes(call, "stride", l->stride, axes, 1, stride) ||
      !expect_padding(call, l->padding, axes, before, after) ||
      !fh_expect_for_axes(call, "dilation", l->dilation, axes, 1, dilation) ||
      (l->transposed && l->output_padding.count > 0 &&
       !fh_expect_for_axes(call, "outputPadding", l->output_padding, axes, 0, extra))) {
    return false;
  }
  *params =
      (fh_convolution_params){{{1, 1}, {1, 1}, {1, 1}}, fh_cube_math_may_round(l->cube_math_type)};
  for (int i = 0; i < axes; i++) {
    const int64_t size = l->input->shape[2 + i], taps = l->weight->shape[2 + i];
    fh_window window = {taps, stride[i], dilation[i], before[i], after[i]};
    if (!fh_expect_range(call, "the size of a spatial axis of weight", taps, 1, INT32_MAX) ||
        (l->transposed ? !count_transposed_outputs(call, &window, size, extra[i])
                       : !fh_count_windows(call, &window, size, false))) {
      return false;
    }
    sizes[i] = window.count;
    params->axes[AXES - axes + i] = (fh_sliding){stride[i], dilation[i], before[i]};
  }
  return true;
}

static bool expect_layer(fh_call *call, const layer *l, shaped_layer *shaped) {
  int64_t shape[2 + AXES] = {l->input->shape[0]};
  if (!expect_channels(call, l) || !expect_windows(call, l, shape + 2, &shaped->params))
    return false;
  shape[1] = l->transposed ? l->weight->shape[1] * l->groups : l->weight->shape[0];
  fh_view output;
  if (!fh_expect_shape_loosely(call, l->output, l->input->rank, shape, &output)) return false;
  shaped->input = grouped(l->input, 1, l->groups);
  shaped->weight = grouped(l->weight, 0, l->groups);
  shaped->output = grouped(&output, 1, l->groups);
  return true;
}

static fh_convolution as_convolution(const shaped_layer *s, bool transposed) {
  return (fh_convolution){transposed ? s->output : s->input, s->weight,
                          transposed ? s->input : s->output, s->params};
}

static bool expect_bias(fh_call *call, const fh_view *bias, const shaped_layer *s, fh_view *split) {
  const int64_t groups = s->output.shape[FH_CONVOLUTION_GROUP];
  const int64_t channels = groups * s->output.shape[FH_CONVOLUTION_CHANNEL];
  if (!fh_expect_shape(call, bias, 1, &channels)) return false;
  *split = fh_view_split_axis(bias, 0, groups);
  return true;
}

// Floats may mix. Integers, whose sums wrap, all have one dtype.
static bool expect_dtypes(fh_call *call, const layer *l, const fh_view *bias) {
  const fh_view *const others[] = {l->weight, l->output, bias ? bias : l->input};
  for (size_t i = 0; i < FH_COUNT_OF(others); i++) {
    if (fh_dtype_is_float(l->input->dtype) && fh_dtype_is_float(others[i]->dtype)) continue;
    fh_expect_same_dtype(call, others[i], l->input);
  }
  return fh_call_ok(call);
}

static void plan_forward(fh_call *call, const layer *l, const fh_view *bias) {
  shaped_layer shaped;
  fh_view split;
  if (!expect_dtypes(call, l, bias) || !expect_layer(call, l, &shaped) ||
      (bias && !expect_bias(call, bias, &shaped, &split)))
    return;
  const fh_convolution c = as_convolution(&shaped, l->transposed);
  (l->transposed ? fh_emit_transposed_convolution : fh_emit_convolution)(call, &c,
                                                                         bias ? &split : NULL);
}

// The layer's `output` is its gradient. Those to find may be null.
static void plan_backward(fh_call *call, const layer *l, const fh_view *of_input,
                          const fh_view *of_weight, const fh_view *of_bias) {
  shaped_layer shaped;
  fh_view view;
  if (!expect_layer(call, l, &shaped)) return;
  if (of_input && fh_expect_shape_loosely(call, of_input, l->input->rank, l->input->shape, &view)) {
    shaped_layer with = shaped;
    with.input = grouped(&view, 1, l->groups);
    const fh_convolution c = as_convolution(&with, l->transposed);
    (l->transposed ? fh_emit_convolution : fh_emit_transposed_convolution)(call, &c, NULL);
  }
  if (of_weight &&
      fh_expect_shape_loosely(call, of_weight, l->weight->rank, l->weight->shape, &view)) {
    fh_convolution c = as_convolution(&shaped, l->transposed);
    c.weight = grouped(&view, 0, l->groups);
    fh_emit_weight_gradient(call, &c);
  }
  if (of_bias && expect_bias(call, of_bias, &shaped, &view)) {
    const fh_view terms =
        fh_view_move_axis(&shaped.output, FH_CONVOLUTION_BATCH, FH_CONVOLUTION_CHANNEL);
    fh_emit_sum(call, &view, &terms, NULL, 1);
  }
}

void fh_plan_convolution(fh_call *call, const fh_convolution_args *args) {
  plan_forward(
      call,
      &(layer){args->input, args->weight, args->out, args->stride, args->padding, args->dilation,
               args->output_padding, args->groups, args->transposed, args->cube_math_type},
      args->bias);
}

void fh_plan_convolution_backward(fh_call *call, const fh_convolution_backward_args *args) {
  plan_backward(call,
                &(layer){args->input, args->weight, args->grad_output, args->stride, args->padding,
                         args->dilation, args->output_padding, args->groups, args->transposed,
                         args->cube_math_type},
                args->grad_input, args->grad_weight, args->grad_bias);
}

void fh_plan_conv_depthwise2d(fh_call *call, const fh_conv_depthwise2d_args *args) {
  int64_t shape[] = {args->weight->shape[0], 1, 0, 0};
  if (!fh_expect_pair(call, "kernelSize", args->kernel_size, 2, 1, shape + 2) ||
      !fh_expect_shape(call, args->weight, 4, shape)) {
    return;
  }
  plan_forward(
      call,
      &(layer){args->self, args->weight, args->out, args->stride, args->padding, args->dilation,
               .groups = fh_max(args->self->shape[1], 1), .cube_math_type = args->cube_math_type},
      args->bias);
}

static const int64_t unit = 1;

static fh_view time_last(const fh_view *view) { return fh_view_move_axis(view, 0, 2); }
static fh_view taps_last(const fh_view *view) { return fh_view_transpose(view, 0, 2); }

void fh_plan_conv_tbc(fh_call *call, const fh_conv_tbc_args *args) {
  const fh_view input = time_last(args->self), weight = taps_last(args->weight);
  const fh_view out = time_last(args->out);
  plan_forward(call,
               &(layer){&input,
                        &weight,
                        &out,
                        {1, &unit},
                        {1, &args->pad},
                        {1, &unit},
                        .groups = 1,
                        .cube_math_type = args->cube_math_type},
               args->bias);
}

void fh_plan_conv_tbc_backward(fh_call *call, const fh_conv_tbc_backward_args *args) {
  const fh_view input = time_last(args->input), of_input = time_last(args->grad_input);
  const fh_view weight = taps_last(args->weight), of_weight = taps_last(args->grad_weight);
  const fh_view output = time_last(args->self);
  if (!fh_expect_shape(call, args->bias, 1, weight.shape)) return;
  plan_backward(call,
                &(layer){&input,
                         &weight,
                         &output,
                         {1, &unit},
                         {1, &args->pad},
                         {1, &unit},
                         .groups = 1,
                         .cube_math_type = args->cube_math_type},
                &of_input, &of_weight, args->grad_bias);
}
