#include "device/cuda/gpu.h"

#include <mutex>

#include "device/cuda/blas.h"

namespace fh {
namespace {

constexpr int kOldestCapability = 80, kFirstWithFp8 = 89;

std::mutex mutex;
Gpu *gpus[FH_MAX_DEVICES];

int capability_of(int device) {
  int major = 0, minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
        "to query a GPU");
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device),
        "to query a GPU");
  return 10 * major + minor;
}

}  // namespace

Gpu::Gpu(int device) : device_(device), capability_(capability_of(device)) {
  if (capability_ < kOldestCapability) {
    throw Failure{services->reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                                   "GPU %d has compute capability %d.%d; wanted 8.0 or later",
                                   device, capability_ / 10, capability_ % 10)};
  }

  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  check(cudaMemPoolCreate(&pool_, &properties), "to create a memory pool");
  uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep),
        "to configure a memory pool");
}

bool Gpu::has_fp8_cores() const { return capability_ >= kFirstWithFp8; }

Gpu &Gpu::get(int device) {
  const std::lock_guard lock(mutex);
  if (!gpus[device]) gpus[device] = new Gpu(device);
  return *gpus[device];
}

cublasLtContext *Gpu::blas() {
  const std::lock_guard lock(mutex);
  if (!blas_) blas_ = create_blas();
  return blas_;
}

}  // namespace fh
