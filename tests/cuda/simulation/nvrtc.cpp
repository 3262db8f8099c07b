// NVRTC, and the calls that load and launch what it makes. The host's compiler turns the same
// source into a shared library, whose path stands for the machine code. Both stay in KERNEL_FOLDER,
// for the next run and for check_kernels.py.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvrtc.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "simulation.h"

struct _nvrtcProgram {  // NOLINT(bugprone-reserved-identifier): nvrtc.h names it
  std::string source, library;
};

namespace {

constexpr char kEntries[] = R"(
#ifndef __CUDACC_RTC__
extern "C" const unsigned long argument_bytes = size_of_arguments(map);
extern "C" void run(const void *given, unsigned blocks, unsigned threads) {
  run_grid(map, given, blocks, threads);
}
#endif
)";

std::string quoted(const std::string &path) { return " '" + path + "' "; }

}  // namespace

const char *nvrtcGetErrorString(nvrtcResult) { return "see the host compiler's messages"; }
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t *) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char *) { return NVRTC_SUCCESS; }
nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) { return delete *program, NVRTC_SUCCESS; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *, int,
                               const char *const *, const char *const *) {
  return *program = new _nvrtcProgram{source}, NVRTC_SUCCESS;
}

// Processes that share the folder may compile at once, so each renames its own files into place.
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int, const char *const *) {
  const std::string stem =
      KERNEL_FOLDER "/" + std::to_string(std::hash<std::string>()(program->source));
  program->library = stem + ".so";
  if (std::filesystem::exists(program->library)) return NVRTC_SUCCESS;
  std::filesystem::create_directories(KERNEL_FOLDER);
  const std::string own = stem + "." + std::to_string(getpid());
  std::ofstream(own) << program->source << kEntries;
  std::filesystem::rename(own, stem + ".cu");
  const std::string command = HOST_COMPILER
                              " -xc++ -std=gnu++17 -w -pipe -shared -fPIC -nostdlib -fno-exceptions"
                              " -ffp-contract=off -fsanitize=alignment"
                              " -fsanitize-undefined-trap-on-error -include" +
                              quoted(BUILTINS) + quoted(stem + ".cu") + "-o" + quoted(own);
  if (system(command.c_str()) != 0) return NVRTC_ERROR_COMPILATION;
  std::filesystem::rename(own, program->library);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *bytes) {
  return *bytes = program->library.size() + 1, NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *code) {
  return memcpy(code, program->library.c_str(), program->library.size() + 1), NVRTC_SUCCESS;
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *code, cudaJitOption *, void **,
                                unsigned, cudaLibraryOption *, void **, unsigned) {
  *library = static_cast<cudaLibrary_t>(dlopen(static_cast<const char *>(code), RTLD_NOW));
  return *library ? cudaSuccess : cudaErrorInvalidKernelImage;
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
  *kernel = reinterpret_cast<cudaKernel_t>(library);
  return dlsym(library, name) ? cudaSuccess : cudaErrorSymbolNotFound;
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 blocks, dim3 threads, void **parameters,
                             size_t, cudaStream_t) {
  void *library = const_cast<void *>(kernel);
  const auto run =
      reinterpret_cast<void (*)(const void *, unsigned, unsigned)>(dlsym(library, "run"));
  const char *first = static_cast<const char *>(parameters[0]);
  const std::vector given(first,
                          first + *static_cast<unsigned long *>(dlsym(library, "argument_bytes")));
  simulation::enqueue([=] { run(given.data(), blocks.x, threads.x); });
  return cudaSuccess;
}
