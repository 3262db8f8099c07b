#include "ops/pooling/pooling.h"

#include <inttypes.h>

#include "base/arith.h"

// Values are below 2^31, so that no product of two overflows.
static int64_t expect_option(fh_call *call, const char *name, fh_ints given, int count, int index,
                             int64_t least) {
  if (given.count != 1 && given.count != count) {
    fh_refuse(call, "%s has %" PRId64 " values; expected 1 or %d", name, given.count, count);
    return least;
  }
  const int64_t value = given.values[index % given.count];
  return fh_expect_range(call, name, value, least, INT32_MAX) ? value : least;
}

static fh_pool_axis expect_window(fh_call *call, const fh_pool_options *options, int axes,
                                  int axis) {
  fh_pool_axis along = {expect_option(call, "kernel", options->kernel, axes, axis, 1), 0, 1};
  along.stride = options->stride.count
                     ? expect_option(call, "stride", options->stride, axes, axis, 1)
                     : along.taps;
  if (options->dilation.count) {
    along.dilation = expect_option(call, "dilation", options->dilation, axes, axis, 1);
  }
  if (options->padding.count) {
    const int sides = options->pads_each_side ? 2 : 1, first = sides * axis;
    along.before = expect_option(call, "padding", options->padding, sides * axes, first, 0);
    along.after =
        expect_option(call, "padding", options->padding, sides * axes, first + sides - 1, 0);
  }
  fh_expect_range(call, "the padding", fh_max(along.before, along.after), 0, along.taps / 2);
  return along;
}

// With `ceil_mode` a last window may overhang the padding, if it starts before it.
static int64_t count_windows(fh_call *call, const fh_pool_axis *along, int64_t size,
                             bool ceil_mode) {
  const int64_t padded = along->before + size + along->after;
  const int64_t reach = (along->taps - 1) * along->dilation + 1;
  const int64_t room = padded - reach + (ceil_mode ? along->stride - 1 : 0);
  if (room < 0 || size == 0) {
    fh_refuse(call,
              "a window spans %" PRId64 "; expected it to fit the input's %" PRId64
              " elements, which padding makes %" PRId64,
              reach, size, padded);
    return 0;
  }
  const int64_t last = room / along->stride;
  return ceil_mode && last * along->stride >= along->before + size ? last : last + 1;
}

// Returns the spatial part of the result's shape.
static int64_t *begin(fh_pool *pool, const fh_view *image, int axes) {
  *pool = (fh_pool){axes, image};
  for (int axis = 0; axis < image->rank; axis++) pool->shape[axis] = image->shape[axis];
  return pool->shape + image->rank - axes;
}

bool fh_expect_sliding_pool(fh_call *call, fh_pool *pool, const fh_view *image, int axes,
                            fh_pool_options options) {
  int64_t *sizes = begin(pool, image, axes);
  for (int axis = 0; axis < axes; axis++) {
    pool->along[axis] = expect_window(call, &options, axes, axis);
    sizes[axis] = count_windows(call, &pool->along[axis], sizes[axis], options.ceil_mode);
  }
  return fh_call_ok(call);
}

bool fh_expect_adaptive_pool(fh_call *call, fh_pool *pool, const fh_view *image, int axes,
                             fh_ints output_size) {
  int64_t *sizes = begin(pool, image, axes);
  for (int axis = 0; axis < axes; axis++) {
    fh_expect_range(call, "a spatial size of self", sizes[axis], 1, INT64_MAX);
    sizes[axis] = expect_option(call, "outputSize", output_size, axes, axis, 0);
  }
  return fh_call_ok(call);
}

bool fh_expect_pool_between(fh_call *call, fh_pool *pool, const fh_view *image, int axes,
                            const fh_view *result) {
  const fh_ints sizes = {axes, result->shape + result->rank - axes};
  return fh_expect_adaptive_pool(call, pool, image, axes, sizes);
}

bool fh_expect_pooled(fh_call *call, const fh_pool *pool, const fh_view *view, fh_view *shaped) {
  return fh_expect_shape_loosely(call, view, pool->image->rank, pool->shape, shaped);
}

static fh_resample_span sliding_span(const fh_pool_axis *along, int64_t size, int64_t window) {
  const int64_t start = window * along->stride - along->before;
  if (along->dilation == 1) {
    const int64_t first = fh_max(start, 0);
    return (fh_resample_span){first, fh_max(fh_min(start + along->taps, size) - first, 0), window};
  }
  const int64_t skipped = fh_ceil_div(fh_max(-start, 0), along->dilation);
  const int64_t end = fh_min(along->taps, fh_ceil_div(size - start, along->dilation));
  return (fh_resample_span){start + skipped * along->dilation, fh_max(end - skipped, 0), window};
}

// From floor(window * size / windows) to the ceiling of the next, with no product that overflows.
static fh_resample_span adaptive_span(int64_t size, int64_t windows, int64_t window) {
  const int64_t whole = size / windows, rest = size % windows;
  const int64_t first = window * whole + window * rest / windows;
  const int64_t end = (window + 1) * whole + fh_ceil_div((window + 1) * rest, windows);
  return (fh_resample_span){first, end - first, window};
}

fh_taps fh_pool_taps(fh_call *call, const fh_pool *pool, int axis, bool is_weighted) {
  const fh_pool_axis *along = &pool->along[axis];
  const int place = pool->image->rank - pool->axes + axis;
  const int64_t size = pool->image->shape[place], windows = pool->shape[place];
  fh_taps taps = fh_allocate_taps(call, size, windows, is_weighted ? windows : 0);
  taps.dilation = along->taps ? along->dilation : 1;
  taps.weight_step = 0;
  for (int64_t window = 0; window < taps.to; window++) {
    taps.spans[window] =
        along->taps ? sliding_span(along, size, window) : adaptive_span(size, windows, window);
  }
  return taps;
}
