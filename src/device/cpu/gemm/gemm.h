// The CPU's matrix product, for drivers whose right-hand factor is not a plain tensor.
#pragma once

#include "device/cpu/driver.h"
#include "device/cpu/gemm/source.h"
#include "prim/gemm.h"

// Runs a gemm step whose B comes from `source`. The step's `b` is absent, or has strides of 0 along
// K and N.
void fh_cpu_gemm_reading(const fh_step *step, const fh_cpu_context *context,
                         const fh_gemm_source *source);
