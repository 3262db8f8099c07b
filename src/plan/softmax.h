// Softmax and its gradient along the last axis, for operators. The views are floats of one shape,
// of rank 1 or more. Empty ones add no step.
#pragma once

#include "plan/call.h"

void fh_emit_softmax(fh_call *call, const fh_view *out, const fh_view *input, bool logarithm);

void fh_emit_softmax_backward(fh_call *call, const fh_view *grad_input, const fh_view *grad,
                              const fh_view *result, bool logarithm);
