#include "ops/convolution/convolution.ops.h"
#include "ops/convolution/window.h"
#include "plan/copy.h"

void fh_plan_im2col(fh_call *call, const fh_im2col_args *args) {
  const fh_view *image = args->self, *out = args->out;
  const int channel = image->rank - 3;
  fh_window windows[2];
  if (!fh_expect_windows(call, "kernel", args->kernel, args->dilation, args->padding, args->stride,
                         image->shape + channel + 1, windows)) {
    return;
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
