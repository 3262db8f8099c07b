#include "ops/convolution/convolution.ops.h"
#include "ops/convolution/window.h"
#include "plan/copy.h"

static void plan_im2col(fh_call *call, const fh_view *image, fh_window windows[2],
                        const fh_view *out) {
  const int channel = image->rank - 3;
  for (int i = 0; i < 2; i++) {
    if (!fh_count_windows(call, &windows[i], image->shape[channel + 1 + i], false)) return;
  }
  const fh_view all = fh_emit_windows(call, image, windows, fh_number_from_integer(0));
  if (!fh_expect_same_dtype(call, out, image)) return;
  const fh_view columns = fh_windows_as_columns(&all);
  int64_t shape[3] = {image->shape[0]};
  shape[channel] = image->shape[channel] * windows[0].taps * windows[1].taps;
  shape[channel + 1] = windows[0].count * windows[1].count;
  fh_view target;
  if (!fh_expect_shape_loosely(call, out, image->rank - 1, shape, &target)) return;
  fh_view_reshape(&target, columns.rank, columns.shape, &target);  // only splits axes, so succeeds
  fh_emit_copy(call, &target, &columns);
}

void fh_plan_im2col(fh_call *call, const fh_im2col_args *args) {
  int64_t taps[2], dilations[2], pads[2], strides[2];
  fh_expect_pair(call, "kernel", args->kernel, 2, 1, taps);
  fh_expect_pair(call, "dilation", args->dilation, 2, 1, dilations);
  fh_expect_pair(call, "padding", args->padding, 2, 0, pads);
  fh_expect_pair(call, "stride", args->stride, 2, 1, strides);
  fh_window windows[2];
  for (int i = 0; i < 2; i++)
    windows[i] = (fh_window){taps[i], strides[i], dilations[i], pads[i], pads[i]};
  if (fh_call_ok(call)) plan_im2col(call, args->self, windows, args->out);
}
