// Winograd's F(2x2, 3x3), which has 16 multiplications where the plain sums have 36.
#pragma once

#include "device/cpu/driver.h"
#include "prim/convolution.h"

// False if the step does not suit the method, or a result is not finite: the transforms may
// overflow where the plain sums do not. The caller must then do the whole step.
bool fh_cpu_try_winograd(const fh_step *step, const fh_cpu_context *context);
bool fh_cpu_try_winograd_for_weight(const fh_step *step, const fh_cpu_context *context);
