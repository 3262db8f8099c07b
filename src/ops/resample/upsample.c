#include "ops/resample/filters.h"
#include "ops/resample/upsample.ops.h"
#include "plan/expect.h"
#include "plan/indexing.h"

enum { FIRST_SPATIAL = 2 };

typedef struct {
  fh_filter *filter;
  fh_ints output_size;
  bool aligns_corners;
  double scales[FH_RESAMPLE_AXES];  // an image with fewer axes takes the last
} resizing;

// `resized` has the shape that the image is given, size-1 axes apart; under which it is `shaped`.
static bool expect_resized(fh_call *call, const resizing *how, int rank, const int64_t *shape,
                           const fh_view *resized, fh_view *shaped) {
  static const char *const wanted[] = {"outputSize[0]", "outputSize[1]", "outputSize[2]"};
  static const char *const sizes[] = {"the depth of self", "the height of self",
                                      "the width of self"};
  const int axes = rank - FIRST_SPATIAL;
  int64_t result[FH_RESAMPLE_RANK] = {shape[0], shape[1]};
  if (!fh_expect_range(call, "the length of outputSize", how->output_size.count, axes, axes)) {
    return false;
  }
  for (int axis = 0; axis < axes && axis < FH_RESAMPLE_AXES; axis++) {
    result[FIRST_SPATIAL + axis] = how->output_size.values[axis];
    fh_expect_range(call, wanted[axis], result[FIRST_SPATIAL + axis], 1, INT64_MAX);
    fh_expect_range(call, sizes[FH_RESAMPLE_AXES - axes + axis], shape[FIRST_SPATIAL + axis], 1,
                    INT64_MAX);
  }
  return fh_expect_shape_loosely(call, resized, rank, result, shaped);
}

static void list_taps(fh_call *call, const resizing *how, const fh_view *image, fh_taps *taps) {
  const int axes = image->rank - FIRST_SPATIAL;
  for (int axis = 0; axis < axes; axis++) {
    taps[axis] = how->filter(
        call, (fh_resizing){image->shape[FIRST_SPATIAL + axis], how->output_size.values[axis],
                            how->scales[FH_RESAMPLE_AXES - axes + axis], how->aligns_corners});
  }
}

// For dtypes that cannot be weighed, or not quickly.
static void gather_neighbours(fh_call *call, const fh_view *out, const fh_view *self,
                              const fh_taps *taps) {
  fh_selection selection;
  fh_selection_begin(&selection, self);
  for (int axis = 0; axis < FIRST_SPATIAL; axis++) {
    fh_selection_append(&selection, axis, out->shape[axis]);
  }
  for (int axis = FIRST_SPATIAL; axis < out->rank; axis++) {
    const fh_view spans = fh_add_spans(call, &taps[axis - FIRST_SPATIAL]);
    const fh_view firsts = fh_view_select(&spans, 1, 0);
    fh_selection_append(&selection, FH_WALKS_NONE, out->shape[axis]);
    fh_selection_pick(&selection, axis, &firsts);
  }
  fh_emit_gather(call, out, &selection);
}

static void plan_forward(fh_call *call, resizing how, const fh_view *self, const fh_view *out) {
  fh_view to;
  if (!expect_resized(call, &how, self->rank, self->shape, out, &to) ||
      !fh_expect_same_dtype(call, out, self) || fh_view_count(&to) == 0) {
    return;
  }
  fh_taps taps[FH_RESAMPLE_AXES];
  list_taps(call, &how, self, taps);
  if (!fh_call_ok(call)) return;
  const bool only_moves = how.filter == fh_nearest_filter || how.filter == fh_nearest_exact_filter;
  if (only_moves && !fh_dtype_in(self->dtype, FH_FLOATS)) {
    gather_neighbours(call, &to, self, taps);
  } else {
    fh_emit_resample(call, &to, self, self->rank - FIRST_SPATIAL, taps);
  }
}

static void plan_backward(fh_call *call, resizing how, const fh_view *grad_output,
                          fh_ints input_size, const fh_view *grad_input) {
  const int rank = grad_output->rank;
  fh_view from, to;
  if (!fh_expect_range(call, "the length of inputSize", input_size.count, rank, rank) ||
      !fh_expect_shape_loosely(call, grad_input, rank, input_size.values, &to) ||
      !expect_resized(call, &how, rank, to.shape, grad_output, &from) ||
      !fh_expect_same_dtype(call, grad_input, grad_output) || fh_view_count(&to) == 0) {
    return;
  }
  fh_taps taps[FH_RESAMPLE_AXES];
  list_taps(call, &how, &to, taps);
  const int axes = rank - FIRST_SPATIAL;
  for (int axis = 0; axis < axes; axis++) taps[axis] = fh_adjoint_taps(call, &taps[axis]);
  fh_emit_resample(call, &to, &from, axes, taps);
}

void fh_plan_upsample_nearest3d(fh_call *call, const fh_upsample_nearest3d_args *args) {
  const resizing how = {fh_nearest_filter,
                        args->output_size,
                        false,
                        {args->scales_d, args->scales_h, args->scales_w}};
  plan_forward(call, how, args->self, args->out);
}

void fh_plan_upsample_nearest3d_backward(fh_call *call,
                                         const fh_upsample_nearest3d_backward_args *args) {
  const resizing how = {fh_nearest_filter,
                        args->output_size,
                        false,
                        {args->scales_d, args->scales_h, args->scales_w}};
  plan_backward(call, how, args->grad_output, args->input_size, args->grad_input);
}

void fh_plan_upsample_nearest_exact3d(fh_call *call, const fh_upsample_nearest_exact3d_args *args) {
  const resizing how = {fh_nearest_exact_filter,
                        args->output_size,
                        false,
                        {args->scales_d, args->scales_h, args->scales_w}};
  plan_forward(call, how, args->self, args->out);
}

void fh_plan_upsample_nearest_exact3d_backward(
    fh_call *call, const fh_upsample_nearest_exact3d_backward_args *args) {
  const resizing how = {fh_nearest_exact_filter,
                        args->output_size,
                        false,
                        {args->scales_d, args->scales_h, args->scales_w}};
  plan_backward(call, how, args->grad_output, args->input_size, args->grad_input);
}

void fh_plan_upsample_trilinear3d(fh_call *call, const fh_upsample_trilinear3d_args *args) {
  const resizing how = {fh_linear_filter,
                        args->output_size,
                        args->align_corners,
                        {args->scales_d, args->scales_h, args->scales_w}};
  plan_forward(call, how, args->self, args->out);
}

void fh_plan_upsample_trilinear3d_backward(fh_call *call,
                                           const fh_upsample_trilinear3d_backward_args *args) {
  const resizing how = {fh_linear_filter,
                        args->output_size,
                        args->align_corners,
                        {args->scales_d, args->scales_h, args->scales_w}};
  plan_backward(call, how, args->grad_output, args->input_size, args->grad_input);
}

void fh_plan_upsample_bicubic2d(fh_call *call, const fh_upsample_bicubic2d_args *args) {
  const resizing how = {
      fh_cubic_filter, args->output_size, args->align_corners, {0, args->scales_h, args->scales_w}};
  plan_forward(call, how, args->self, args->out);
}

void fh_plan_upsample_bicubic2d_backward(fh_call *call,
                                         const fh_upsample_bicubic2d_backward_args *args) {
  const resizing how = {
      fh_cubic_filter, args->output_size, args->align_corners, {0, args->scales_h, args->scales_w}};
  plan_backward(call, how, args->grad_output, args->input_size, args->grad_input);
}

void fh_plan_upsample_bilinear2d_aa(fh_call *call, const fh_upsample_bilinear2d_aa_args *args) {
  const resizing how = {fh_antialiased_linear_filter,
                        args->output_size,
                        args->align_corners,
                        {0, args->scales_h, args->scales_w}};
  plan_forward(call, how, args->self, args->out);
}

void fh_plan_upsample_bilinear2d_aa_backward(fh_call *call,
                                             const fh_upsample_bilinear2d_aa_backward_args *args) {
  const resizing how = {fh_antialiased_linear_filter,
                        args->output_size,
                        args->align_corners,
                        {0, args->scales_h, args->scales_w}};
  plan_backward(call, how, args->grad_output, args->input_size, args->grad_input);
}

void fh_plan_upsample_bicubic2d_aa(fh_call *call, const fh_upsample_bicubic2d_aa_args *args) {
  const resizing how = {fh_antialiased_cubic_filter,
                        args->output_size,
                        args->align_corners,
                        {0, args->scales_h, args->scales_w}};
  plan_forward(call, how, args->self, args->out);
}

void fh_plan_upsample_bicubic2d_aa_grad(fh_call *call,
                                        const fh_upsample_bicubic2d_aa_grad_args *args) {
  const resizing how = {fh_antialiased_cubic_filter,
                        args->output_size,
                        args->align_corners,
                        {0, args->scales_h, args->scales_w}};
  plan_backward(call, how, args->grad_output, args->input_size, args->grad_input);
}
