// The taps of each mode of torch.nn.functional.interpolate, along one axis.
#pragma once

#include "plan/resample.h"

typedef struct {
  int64_t from, to;  // both positive
  double scale;      // to / from as the caller gave it, if positive
  bool aligns_corners;
} fh_resizing;

typedef fh_taps fh_filter(fh_call *call, fh_resizing axis);

// These two have one tap in each span.
fh_filter fh_nearest_filter, fh_nearest_exact_filter;

fh_filter fh_linear_filter, fh_cubic_filter;
fh_filter fh_antialiased_linear_filter, fh_antialiased_cubic_filter;
