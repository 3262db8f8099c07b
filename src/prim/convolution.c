#include "prim/convolution.h"

enum { CHANNEL = FH_CONVOLUTION_CHANNEL, SPACE = FH_CONVOLUTION_SPACE, RANK = FH_CONVOLUTION_RANK };

bool fh_convolution_filters(const fh_view *weight, fh_filters *filters) {
  const int64_t *shape = weight->shape;
  const int64_t flat[] = {shape[0], shape[1], shape[CHANNEL] * fh_convolution_area(weight)};
  fh_view view = *weight;
  filters->taps_are_reversed = false;
  for (int axis = SPACE; axis < RANK; axis++) {
    filters->taps_are_reversed |= shape[axis] > 1 && view.stride[axis] < 0;
  }
  for (int axis = SPACE; axis < RANK && filters->taps_are_reversed; axis++) {
    view = fh_view_slice(&view, axis, shape[axis] - 1, shape[axis], -1);
  }
  filters->taps_are_outer = !fh_view_reshape(&view, 3, flat, &filters->view);
  if (!filters->taps_are_outer) return true;
  view = fh_view_move_axis(&view, CHANNEL, FH_CONVOLUTION_WIDTH);
  return fh_view_reshape(&view, 3, flat, &filters->view);
}

bool fh_convolution_is_by_channel(const fh_view *image, const fh_view *weight, const fh_view *out,
                                  const fh_convolution_params *params) {
  enum { MANY_GROUPS = 16 };
  return image->shape[FH_CONVOLUTION_GROUP] >= MANY_GROUPS && image->shape[CHANNEL] == 1 &&
         out->shape[CHANNEL] == 1 && image->dtype == out->dtype && weight->shape[SPACE] == 1 &&
         out->shape[SPACE] == 1 && params->axes[0].before == 0;
}
