// Kernels that are compiled at run time, by NVRTC.
#pragma once

#include <string>

#include "device/cuda/gpu.h"

namespace fh {

// It serves every GPU of this one's compute capability, and is never unloaded.
cudaKernel_t compile(const Gpu &gpu, const std::string &source, const char *name);

}  // namespace fh
