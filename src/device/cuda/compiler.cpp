#include "device/cuda/compiler.h"

#include <nvrtc.h>

#include <iterator>
#include <vector>

namespace fh {
namespace {

class Program {
 public:
  explicit Program(const std::string &source) {
    require(nvrtcCreateProgram(&program_, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  }
  Program(const Program &) = delete;
  ~Program() { nvrtcDestroyProgram(&program_); }

  // As in the module's own kernels, an FMA is only ever written out.
  std::vector<char> machine_code(int capability) {
    const std::string architecture = "--gpu-architecture=sm_" + std::to_string(capability);
    const char *const options[] = {architecture.c_str(), "--std=c++17", "--fmad=false"};
    require(nvrtcCompileProgram(program_, std::size(options), options));
    size_t bytes = 0;
    require(nvrtcGetCUBINSize(program_, &bytes));
    std::vector<char> code(bytes);
    require(nvrtcGetCUBIN(program_, code.data()));
    return code;
  }

 private:
  void require(nvrtcResult result) const {
    if (result == NVRTC_SUCCESS) return;
    size_t bytes = 0;
    if (program_) nvrtcGetProgramLogSize(program_, &bytes);
    std::vector<char> log(bytes + 1);
    if (program_) nvrtcGetProgramLog(program_, log.data());
    throw Failure{services->reject(ACL_ERROR_RT_INTERNAL_ERROR, "NVRTC failed: %s: %s",
                                   nvrtcGetErrorString(result), log.data())};
  }

  nvrtcProgram program_ = nullptr;
};

}  // namespace

cudaKernel_t compile(const Gpu &gpu, const std::string &source, const char *name) {
  const std::vector<char> code = Program(source).machine_code(gpu.capability());
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "to load a kernel");
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library, name), "to load a kernel");
  return kernel;
}

}  // namespace fh
