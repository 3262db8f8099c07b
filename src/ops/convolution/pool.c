#include <inttypes.h>
#include <math.h>

#include "base/arith.h"
#include "ops/convolution/pool.ops.h"
#include "ops/convolution/window.h"
#include "plan/map.h"
#include "plan/reduce.h"

// Sets the taps and the stride, which by default is the same.
static void expect_kernel(fh_call *call, fh_ints kernel, const char *stride_name, fh_ints stride,
                          fh_window windows[2]) {
  int64_t taps[2], strides[2];
  fh_expect_pair(call, "kernel", kernel, 2, 1, taps);
  fh_expect_pair(call, stride_name, stride.count ? stride : kernel, 2, 1, strides);
  for (int i = 0; i < 2; i++) windows[i] = (fh_window){taps[i], strides[i], 1};
}

// Counts the windows and gives `out` their shape. False also if there is nothing to do.
static bool expect_pooled(fh_call *call, const fh_view *image, fh_window windows[2], bool ceil_mode,
                          const fh_view *out, fh_view *pooled) {
  fh_view shape = *image;
  for (int i = 0; i < 2; i++) {
    fh_window *window = &windows[i];
    const int axis = image->rank - 2 + i;
    fh_expect_range(call, "the padding", fh_max(window->before, window->after), 0,
                    window->taps / 2);
    if (!fh_count_windows(call, window, image->shape[axis], ceil_mode)) return false;
    shape.shape[axis] = window->count;
  }
  return fh_expect_same_dtype(call, out, image) &&
         fh_expect_shape_loosely(call, out, shape.rank, shape.shape, pooled) &&
         fh_view_count(pooled) > 0;
}

// Along one axis: the places that count towards an average.
typedef struct {
  int64_t low, high;
} extent;

static bool overhangs(const fh_window *window, extent counted) {
  const int64_t last_start = (window->count - 1) * window->stride - window->before;
  return -window->before < counted.low || last_start + window->taps > counted.high;
}

// How many taps of each window lie within `counted`.
static fh_view emit_tap_counts(fh_call *call, const fh_window *window, extent counted) {
  const fh_view counts = fh_add_temporary(call, ACL_INT64, 1, &window->count);
  const fh_view starts = fh_ramp(window->count, -window->before, window->stride);
  fh_emit_count_taps(call, &starts, window->taps, counted.low, counted.high, &counts);
  return counts;
}

static void emit_uneven_average(fh_call *call, const fh_view *out, const fh_view *taps,
                                const fh_window windows[2], const extent counted[2]) {
  const fh_view sums = fh_add_temporary(call, fh_reduce_type(out->dtype), out->rank, out->shape);
  fh_emit_sum(call, &sums, taps, NULL, 1);
  const fh_view down = emit_tap_counts(call, &windows[0], counted[0]);
  const fh_view heights = fh_view_insert_axis(&down, 1, 1);
  const fh_view widths = emit_tap_counts(call, &windows[1], counted[1]);
  fh_emit_divide_by_area(call, sums.dtype, &sums, &heights, &widths, out);
}

static void plan_average(fh_call *call, const fh_view *out, const fh_view *image,
                         const fh_window windows[2], bool counts_padding, int64_t divisor) {
  const fh_view taps = fh_emit_windows(call, image, windows, fh_number_from_integer(0));
  extent counted[2];
  for (int i = 0; i < 2; i++) {
    const int64_t margin = counts_padding ? windows[i].before : 0;
    counted[i] = (extent){-margin, image->shape[image->rank - 2 + i] + margin};
  }
  if (divisor == 0 && (overhangs(&windows[0], counted[0]) || overhangs(&windows[1], counted[1]))) {
    emit_uneven_average(call, out, &taps, windows, counted);
  } else {
    fh_emit_sum(call, out, &taps, NULL,
                (double)(divisor ? divisor : windows[0].taps * windows[1].taps));
  }
}

void fh_plan_avg_pool2d(fh_call *call, const fh_avg_pool2d_args *args) {
  fh_window windows[2];
  int64_t pads[2];
  expect_kernel(call, args->kernel, "stride", args->stride, windows);
  fh_expect_pair(call, "padding", args->padding, 2, 0, pads);
  for (int i = 0; i < 2; i++) windows[i].before = windows[i].after = pads[i];
  fh_view pooled;
  if (fh_call_ok(call) &&
      expect_pooled(call, args->self, windows, args->ceil_mode, args->out, &pooled)) {
    plan_average(call, &pooled, args->self, windows, args->count_include_pad,
                 args->divisor_override);
  }
}

// Four values are top, bottom, left and right.
static void expect_pads(fh_call *call, fh_ints given, fh_window windows[2]) {
  if (given.count == 0) return;
  if (given.count == 3 || given.count > 4) {
    fh_refuse(call, "pads has %" PRId64 " values; expected 0, 1, 2 or 4", given.count);
    return;
  }
  for (int side = 0; side < 4; side++) {
    const int64_t pad = given.values[side * given.count / 4];
    fh_expect_range(call, "pads", pad, 0, INT32_MAX);
    *(side % 2 ? &windows[side / 2].after : &windows[side / 2].before) = pad;
  }
}

static fh_number lowest(fh_dtype dtype) {
  if (fh_dtype_is_float(dtype)) return fh_number_from_real(-INFINITY);
  return fh_number_from_integer(dtype == ACL_UINT8 ? 0 : INT64_MIN >> (64 - fh_dtype_bits(dtype)));
}

void fh_plan_max_pool(fh_call *call, const fh_max_pool_args *args) {
  const fh_view *image = args->self;
  fh_window windows[2];
  int64_t spacing[2] = {1, 1};
  expect_kernel(call, args->kernel, "strides", args->strides, windows);
  expect_pads(call, args->pads, windows);
  if (args->dilations.count > 0) fh_expect_pair(call, "dilations", args->dilations, 2, 1, spacing);
  for (int i = 0; i < 2; i++) windows[i].dilation = spacing[i];
  fh_view pooled;
  if (fh_call_ok(call) &&
      expect_pooled(call, image, windows, args->ceil_mode, args->out, &pooled)) {
    const fh_view taps = fh_emit_windows(call, image, windows, lowest(image->dtype));
    fh_emit_reduce(call, &pooled, &taps, NULL,
                   (fh_reduce_params){FH_REDUCE_MAX, fh_reduce_type(image->dtype)});
  }
}
