// The direct convolution, for groups that have one input channel and few output channels.
#pragma once

#include "device/cpu/driver.h"

bool fh_cpu_suits_depthwise(const fh_step *step);
void fh_cpu_depthwise(const fh_step *step, const fh_cpu_context *context);
