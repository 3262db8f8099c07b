// FP32 convolutions with 3 by 3 taps, in four ninths of the multiplications.
#pragma once

#include "device/cpu/driver.h"

// False if the step does not suit, or if a result was not finite. The transforms turn an infinity
// into NaN and can overflow early, so the caller then works out the plain sums.
bool fh_cpu_try_winograd(const fh_step *step, const fh_cpu_context *context);
