#include "ops/convolution/window.h"

#include <inttypes.h>

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/copy.h"

bool fh_expect_for_axes(fh_call *call, const char *name, fh_ints given, int axes, int64_t least,
                        int64_t *values) {
  static const char *const counts[] = {"1", "1 or 2", "1 or 3"};
  if (given.count != 1 && given.count != axes) {
    return fh_refuse(call, "%s has %" PRId64 " values; expected %s", name, given.count,
                     counts[axes - 1]);
  }
  for (int i = 0; i < axes; i++) {
    const int64_t value = given.values[i % given.count];
    if (!fh_expect_range(call, name, value, least, INT32_MAX)) return false;
    values[i] = value;
  }
  return true;
}

bool fh_expect_pair(fh_call *call, const char *name, fh_ints given, int axes, int64_t least,
                    int64_t pair[2]) {
  pair[0] = pair[1] = least;
  return fh_expect_for_axes(call, name, given, axes, least, pair + 2 - axes);
}

static int64_t span_of(const fh_window *window) {
  return (window->taps - 1) * window->dilation + 1;
}

bool fh_count_windows(fh_call *call, fh_window *window, int64_t size, bool ceil_mode) {
  const int64_t padded = window->before + size + window->after;
  const int64_t room = padded - span_of(window) + (ceil_mode ? window->stride - 1 : 0);
  if (room < 0 || size == 0) {
    return fh_refuse(call,
                     "a window spans %" PRId64 "; expected it to fit the input's %" PRId64
                     " elements, which padding makes %" PRId64,
                     span_of(window), size, padded);
  }
  window->count = room / window->stride + 1;
  if (ceil_mode && (window->count - 1) * window->stride >= window->before + size) window->count--;
  return fh_call_ok(call);
}

bool fh_expect_windows(fh_call *call, const char *kernel_name, fh_ints kernel, fh_ints dilation,
                       fh_ints padding, fh_ints stride, const int64_t sizes[2],
                       fh_window windows[2]) {
  int64_t taps[2], dilations[2], pads[2], strides[2];
  fh_expect_pair(call, kernel_name, kernel, 2, 1, taps);
  fh_expect_pair(call, "dilation", dilation, 2, 1, dilations);
  fh_expect_pair(call, "padding", padding, 2, 0, pads);
  fh_expect_pair(call, "stride", stride, 2, 1, strides);
  for (int i = 0; i < 2 && fh_call_ok(call); i++) {
    windows[i] = (fh_window){taps[i], strides[i], dilations[i], pads[i], pads[i]};
    fh_count_windows(call, &windows[i], sizes[i], false);
  }
  return fh_call_ok(call);
}

// How far the windows reach, counted from the first tap of the first.
static int64_t reach_of(const fh_window *window) {
  return (window->count - 1) * window->stride + span_of(window);
}

// The part of the image, and of the plane around it, that the windows reach.
static fh_view emit_reached(fh_call *call, const fh_view *image, const fh_window windows[2],
                            fh_number fill) {
  fh_view inside = *image, reached = *image;
  int64_t margins[2];
  for (int i = 0; i < 2; i++) {
    const int axis = image->rank - 2 + i;
    const int64_t before = windows[i].before, reach = reach_of(&windows[i]);
    const int64_t begin = fh_max(-before, 0), end = fh_min(reach - before, image->shape[axis]);
    inside = fh_view_slice(&inside, axis, begin, fh_max(end - begin, 0), 1);
    reached.shape[axis] = reach;
    margins[i] = begin + before;
  }
  if (fh_same_shape(&inside, &reached)) return inside;

  reached = fh_add_temporary(call, image->dtype, reached.rank, reached.shape);
  fh_emit_fill(call, &reached, fill);
  fh_view middle = reached;
  for (int i = 0; i < 2; i++) {
    const int axis = image->rank - 2 + i;
    middle = fh_view_slice(&middle, axis, margins[i], inside.shape[axis], 1);
  }
  fh_emit_copy(call, &middle, &inside);
  return reached;
}

fh_view fh_emit_windows(fh_call *call, const fh_view *image, const fh_window windows[2],
                        fh_number fill) {
  fh_view view = emit_reached(call, image, windows, fill);
  view.rank += 2;
  for (int i = 0; i < 2; i++) {
    const int axis = image->rank - 2 + i;
    const int64_t step = fh_call_ok(call) ? view.stride[axis] : 0;
    view.shape[axis] = windows[i].count;
    view.stride[axis] = windows[i].count > 1 ? step * windows[i].stride : 0;
    view.shape[axis + 2] = windows[i].taps;
    view.stride[axis + 2] = windows[i].taps > 1 ? step * windows[i].dilation : 0;
  }
  if (!fh_view_is_representable(&view)) {
    fh_refuse(call, "the windows, of shape %s, hold too many elements", fh_shape_text(&view).text);
  }
  return view;
}

fh_view fh_windows_as_columns(const fh_view *windows) {
  const int first = windows->rank - 4;
  const fh_view half_way = fh_view_transpose(windows, first, first + 2);
  return fh_view_transpose(&half_way, first + 1, first + 3);
}
