// The direct depthwise convolution for channels-last data, whose vectors go across the channels.
#pragma once

#include "device/cpu/driver.h"

bool fh_cpu_suits_by_channel(const fh_step *step);
void fh_cpu_by_channel(const fh_step *step, const fh_cpu_context *context);
