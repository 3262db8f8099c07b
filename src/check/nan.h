// The search for the first launch that makes NaN or infinity.
#pragma once

#include <stdbool.h>

#include "device/work.h"

// These look at a launch on the thread that runs it, and need no lock.
bool fh_inputs_are_finite(const fh_work *work);
void fh_check_outputs_are_finite(const fh_work *work);
