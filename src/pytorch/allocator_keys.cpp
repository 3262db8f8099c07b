// PyPI's default torch is a CUDA build, whose allocator registers two settings that torch_npu
// registers again, and the duplicates abort the import. This file is part of libge_runner.so, which
// only torch_npu loads: after torch, and just before its own constructors run.
#include <dlfcn.h>

#include <string>
#include <unordered_set>

namespace {

// c10::CachingAllocator::AcceleratorAllocatorConfig::getMutableKeys()
constexpr char kGetMutableKeys[] =
    "_ZN3c1016CachingAllocator26AcceleratorAllocatorConfig14getMutableKeysB5cxx11Ev";

__attribute__((constructor)) void release_cuda_allocator_keys() {
  void *cuda = dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
  if (!cuda) return;
  using Getter = std::unordered_set<std::string> &(*)();
  if (const auto keys = reinterpret_cast<Getter>(dlsym(cuda, kGetMutableKeys))) {
    keys().erase("pinned_reserve_segment_size_mb");
    keys().erase("per_process_memory_fraction");
  }
  dlclose(cuda);
}

}  // namespace
