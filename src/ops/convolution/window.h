// Windows that slide over the last two axes of an image, as convolution and pooling have them.
#pragma once

#include "plan/expect.h"

// Along one axis, tap t of window w lies at w * stride + t * dilation - before.
typedef struct {
  int64_t taps, stride, dilation;
  int64_t before, after;  // padding
  int64_t count;          // of windows
} fh_window;

// One value for each of `axes` (1 to 3) axes, or one for them all. Each must lie between `least`
// and INT32_MAX, so that no product of two overflows.
bool fh_expect_for_axes(fh_call *call, const char *name, fh_ints given, int axes, int64_t least,
                        int64_t *values);

// The same for 1 or 2 axes. With one axis, `pair[0]` is `least`.
bool fh_expect_pair(fh_call *call, const char *name, fh_ints given, int axes, int64_t least,
                    int64_t pair[2]);

// Sets `count` for an axis of `size`. With `ceil_mode` a last window may overhang the padding.
bool fh_count_windows(fh_call *call, fh_window *window, int64_t size, bool ceil_mode);

// The counted windows of an image of `sizes`, from the arguments of unfold and fold.
bool fh_expect_windows(fh_call *call, const char *kernel_name, fh_ints kernel, fh_ints dilation,
                       fh_ints padding, fh_ints stride, const int64_t sizes[2],
                       fh_window windows[2]);

// Turns [..., H, W] into [..., windows down, windows across, taps down, taps across]. Where windows
// leave the image, this views a copy that is padded with `fill`. There is at least one window.
fh_view fh_emit_windows(fh_call *call, const fh_view *image, const fh_window windows[2],
                        fh_number fill);

// Turns windows [..., C, OH, OW, KH, KW] into [..., C, KH, KW, OH, OW]: a column for each window.
fh_view fh_windows_as_columns(const fh_view *windows);
