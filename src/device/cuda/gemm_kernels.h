// The elementwise work on either side of a cuBLASLt product.
#pragma once

#include "device/cuda/launch.h"

extern "C" {
#include "prim/gemm.h"
}

namespace fh {

// to = from, rounded as asked and converted. Each value is exact in the dtype of `to` but for that.
void pack(Launch &launch, const Tensor &to, const Tensor &from, fh_gemm_rounding rounding);

// Applies the formula of prim/gemm.h to FP32 sums, which may be absent.
void finish(Launch &launch, const fh_step &step, const Tensor &sums);

}  // namespace fh
