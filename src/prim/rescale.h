// rescale: applies coefficients that many elements share, such as those of a channel.
//
//   out = (input - centre) * scale + shift
//   out = ((input - centre) * scale + shift + grad * weight) * gain        with a gradient
//
// All operands are floats of one shape, which is not empty. The coefficients have the same strides,
// and the dtype that the work is done in: FLOAT or DOUBLE.
#pragma once

#include "prim/step.h"

enum {
  FH_RESCALE_OUT,
  FH_RESCALE_INPUT,
  FH_RESCALE_GRAD,  // optional
  FH_RESCALE_CENTRE,
  FH_RESCALE_SCALE,
  FH_RESCALE_SHIFT,
  FH_RESCALE_WEIGHT,  // with a gradient
  FH_RESCALE_GAIN,    // with a gradient
  FH_RESCALE_OPERANDS,
};

enum { FH_RESCALE_COEFFICIENTS = FH_RESCALE_OPERANDS - FH_RESCALE_CENTRE };
