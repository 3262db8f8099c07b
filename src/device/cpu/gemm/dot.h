// The matrix product of a few rows with a factor that is contiguous along K, as in decoding.
#pragma once

#include "device/cpu/driver.h"

// Runs a gemm step, or returns false if it is not of that kind.
bool fh_cpu_gemm_by_dots(const fh_step *step, const fh_cpu_context *context);
