#include <inttypes.h>

#include "base/arith.h"
#include "ops/pooling/pooling.h"
#include "ops/pooling/pooling.ops.h"
#include "ops/pooling/unpool.h"
#include "plan/copy.h"
#include "plan/map.h"

// `indices` may be null.
static void plan_forward(fh_call *call, const fh_pool *pool, const fh_view *out,
                         const fh_view *indices) {
  fh_view values, places;
  if (!fh_expect_same_dtype(call, out, pool->image) ||
      !fh_expect_pooled(call, pool, out, &values) ||
      (indices && !fh_expect_pooled(call, pool, indices, &places)) || fh_view_count(out) == 0) {
    return;
  }
  fh_taps taps[FH_RESAMPLE_AXES];
  for (int axis = 0; axis < pool->axes; axis++) taps[axis] = fh_pool_taps(call, pool, axis, false);
  fh_emit_box_maximum(call, &values, indices ? &places : NULL, pool->image, pool->axes, taps);
}

static void plan_backward(fh_call *call, const fh_pool *pool, const fh_view *grad_output,
                          const fh_view *indices, const fh_view *grad_input) {
  fh_view from, places, to;
  if (fh_expect_same_dtype(call, grad_input, grad_output) &&
      fh_expect_pooled(call, pool, grad_output, &from) &&
      fh_expect_pooled(call, pool, indices, &places) &&
      fh_expect_shape_loosely(call, grad_input, pool->image->rank, pool->image->shape, &to)) {
    fh_emit_unpool(call, &to, &from, &places, pool->axes, true);
  }
}

void fh_plan_max_pool(fh_call *call, const fh_max_pool_args *args) {
  if (args->pads.count == 3 || args->pads.count > 4) {
    fh_refuse(call, "pads has %" PRId64 " values; expected 0, 1, 2 or 4", args->pads.count);
  }
  const fh_pool_options options = {args->kernel,    args->strides,   args->pads,
                                   args->dilations, args->ceil_mode, args->pads.count == 4};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 2, options)) return;
  plan_forward(call, &pool, args->out, NULL);
}

void fh_plan_max_pool2d_with_indices(fh_call *call, const fh_max_pool2d_with_indices_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, args->dilation,
                                   args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 2, options)) return;
  plan_forward(call, &pool, args->out, args->indices);
}

void fh_plan_max_pool2d_with_indices_backward(
    fh_call *call, const fh_max_pool2d_with_indices_backward_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, args->dilation,
                                   args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 2, options)) return;
  plan_backward(call, &pool, args->grad_output, args->indices, args->grad_input);
}

void fh_plan_max_pool3d_with_argmax(fh_call *call, const fh_max_pool3d_with_argmax_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, args->dilation,
                                   args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 3, options)) return;
  plan_forward(call, &pool, args->out, args->indices);
}

void fh_plan_max_pool3d_with_argmax_backward(fh_call *call,
                                             const fh_max_pool3d_with_argmax_backward_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, args->dilation,
                                   args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 3, options)) return;
  plan_backward(call, &pool, args->grad_output, args->indices, args->grad_input);
}

void fh_plan_adaptive_max_pool2d(fh_call *call, const fh_adaptive_max_pool2d_args *args) {
  fh_pool pool;
  if (!fh_expect_adaptive_pool(call, &pool, args->self, 2, args->output_size)) return;
  plan_forward(call, &pool, args->out, args->indices);
}

void fh_plan_adaptive_max_pool2d_backward(fh_call *call,
                                          const fh_adaptive_max_pool2d_backward_args *args) {
  fh_pool pool;
  if (!fh_expect_pool_between(call, &pool, args->self, 2, args->grad_output)) return;
  plan_backward(call, &pool, args->grad_output, args->indices, args->grad_input);
}

void fh_plan_adaptive_max_pool3d(fh_call *call, const fh_adaptive_max_pool3d_args *args) {
  fh_pool pool;
  if (!fh_expect_adaptive_pool(call, &pool, args->self, 3, args->output_size)) return;
  plan_forward(call, &pool, args->out, args->indices);
}

void fh_plan_adaptive_max_pool3d_backward(fh_call *call,
                                          const fh_adaptive_max_pool3d_backward_args *args) {
  fh_pool pool;
  if (!fh_expect_pool_between(call, &pool, args->self, 3, args->grad_output)) return;
  plan_backward(call, &pool, args->grad_output, args->indices, args->grad_input);
}

// ---- The mask has [taps, 32 * (ceil(windows / 16) + 1)] bytes for each plane. With two taps or
// more, that is room for an INT32 index for each window, and the plane's bytes start with those.

static int64_t taps_of(const fh_pool *pool) { return pool->along[0].taps * pool->along[1].taps; }

static int64_t windows_of(const fh_pool *pool) {
  return pool->shape[pool->image->rank - 2] * pool->shape[pool->image->rank - 1];
}

static bool expect_mask(fh_call *call, const fh_pool *pool, const fh_view *result,
                        const fh_view *mask) {
  fh_view shaped;
  if (!fh_expect_pooled(call, pool, result, &shaped)) return false;
  shaped.shape[shaped.rank - 2] = taps_of(pool);
  shaped.shape[shaped.rank - 1] = 32 * (fh_ceil_div(windows_of(pool), 16) + 1);
  return fh_expect_shape(call, mask, shaped.rank, shaped.shape);
}

// False if the mask's strides do not let its bytes be read as words.
static bool view_as_indices(const fh_pool *pool, const fh_view *mask, fh_view *indices) {
  const int last = mask->rank - 1;
  *indices = fh_view_dense(ACL_INT32, mask->rank, pool->shape);
  indices->slot = mask->slot;
  indices->offset = mask->offset / 4;
  bool is_aligned = mask->offset % 4 == 0;
  for (int axis = 0; axis < last - 1; axis++) {
    is_aligned &= mask->shape[axis] == 1 || mask->stride[axis] % 4 == 0;
    indices->stride[axis] = mask->stride[axis] / 4;
  }
  return is_aligned && mask->stride[last] == 1 && mask->stride[last - 1] == mask->shape[last];
}

// The rows of a mask that hold indices, between it and a dense stand-in.
static void copy_mask(fh_call *call, const fh_pool *pool, const fh_view *to, const fh_view *from) {
  const int last = to->rank - 1;
  const int64_t bytes = 4 * windows_of(pool), row_bytes = to->shape[last];
  for (int64_t row = 0; row * row_bytes < bytes; row++) {
    const int64_t count = fh_min(row_bytes, bytes - row * row_bytes);
    fh_view parts[] = {fh_view_select(to, last - 1, row), fh_view_select(from, last - 1, row)};
    parts[0].shape[last - 1] = parts[1].shape[last - 1] = count;
    fh_emit_copy(call, &parts[0], &parts[1]);
  }
}

// Returns the memory that `indices` views: the mask, or a stand-in for its first two rows.
static fh_view find_indices(fh_call *call, const fh_pool *pool, const fh_view *mask,
                            fh_view *indices) {
  if (view_as_indices(pool, mask, indices)) return *mask;
  const fh_view rows = fh_view_slice(mask, mask->rank - 2, 0, 2, 1);
  const fh_view stand_in = fh_add_temporary(call, ACL_INT8, rows.rank, rows.shape);
  view_as_indices(pool, &stand_in, indices);
  return stand_in;
}

void fh_plan_max_pool2d_with_mask(fh_call *call, const fh_max_pool2d_with_mask_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, args->dilation,
                                   args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 2, options) ||
      !expect_mask(call, &pool, args->out, args->mask)) {
    return;
  }
  if (taps_of(&pool) == 1) {
    plan_forward(call, &pool, args->out, NULL);
    return;
  }
  fh_view indices;
  const fh_view memory = find_indices(call, &pool, args->mask, &indices);
  plan_forward(call, &pool, args->out, &indices);
  if (memory.slot != args->mask->slot) copy_mask(call, &pool, args->mask, &memory);
}

// Windows of one tap have no choice to record, so their indices follow from the shapes.
static fh_view emit_only_taps(fh_call *call, const fh_pool *pool) {
  const int last = pool->image->rank - 1;
  const fh_view plane = fh_add_temporary(call, ACL_INT64, 2, pool->shape + last - 1);
  const fh_view down = fh_ramp(plane.shape[0], 0, pool->along[0].stride);
  const fh_view rows = fh_view_insert_axis(&down, 1, 1);
  const fh_view columns = fh_ramp(plane.shape[1], 0, pool->along[1].stride);
  fh_emit_flatten_places(call, &rows, &columns, pool->image->shape[last], &plane);
  fh_view indices = plane;
  fh_view_broadcast(&plane, last + 1, pool->shape, &indices);
  return indices;
}

void fh_plan_max_pool2d_with_mask_backward(fh_call *call,
                                           const fh_max_pool2d_with_mask_backward_args *args) {
  const fh_pool_options options = {args->kernel, args->stride, args->padding, args->dilation,
                                   args->ceil_mode};
  fh_pool pool;
  if (!fh_expect_sliding_pool(call, &pool, args->self, 2, options) ||
      !expect_mask(call, &pool, args->grad_output, args->mask)) {
    return;
  }
  fh_view indices;
  if (taps_of(&pool) == 1) {
    indices = emit_only_taps(call, &pool);
  } else {
    const fh_view memory = find_indices(call, &pool, args->mask, &indices);
    if (memory.slot != args->mask->slot) copy_mask(call, &pool, &memory, args->mask);
  }
  plan_backward(call, &pool, args->grad_output, &indices, args->grad_input);
}
