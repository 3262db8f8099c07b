// Building resample steps (prim/resample.h).
#pragma once

#include "plan/call.h"
#include "prim/resample.h"

// How an axis of `from` elements becomes one of `to`. The arrays live with the plan, and are null
// if the call has failed.
typedef struct {
  int64_t from, to;
  int64_t dilation, weight_step;
  fh_resample_span *spans;  // `to` of them
  double *weights;
  int64_t weight_count;
} fh_taps;

// For the caller to fill. The dilation and the weight step start as 1.
fh_taps fh_allocate_taps(fh_call *call, int64_t from, int64_t to, int64_t weight_count);

// The transposed map. The dilation is 1, and neither end of a span ever moves backwards. With a
// weight step of 0, span i has weight i.
fh_taps fh_adjoint_taps(fh_call *call, const fh_taps *taps);

// The spans as a constant of shape [to, 3].
fh_view fh_add_spans(fh_call *call, const fh_taps *taps);

// The last `axes` axes of these images are spatial, and one or two come before. They may have any
// strides, and are not empty.
void fh_emit_resample(fh_call *call, const fh_view *out, const fh_view *input, int axes,
                      const fh_taps *taps);

// `places` may be null. Refuses one too narrow to number the elements of a plane.
void fh_emit_box_maximum(fh_call *call, const fh_view *out, const fh_view *places,
                         const fh_view *input, int axes, const fh_taps *taps);
