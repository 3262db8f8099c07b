// Convolutions and their gradients, for operators.
#pragma once

#include "plan/call.h"
#include "prim/convolution.h"

// The operands of prim/convolution.h, any of which may be empty. The caller has checked the shapes.
typedef struct {
  fh_view image, weight, out;
  fh_convolution_params params;
} fh_convolution;

// Each writes one operand from the other two. `bias` is [G, the channels written], or null.
void fh_emit_convolution(fh_call *call, const fh_convolution *convolution, const fh_view *bias);
void fh_emit_weight_gradient(fh_call *call, const fh_convolution *convolution);

// Writes `image`: the adjoint of fh_emit_convolution, and so its gradient.
void fh_emit_transposed_convolution(fh_call *call, const fh_convolution *convolution,
                                    const fh_view *bias);
