// The library's C headers, its services, and failure. Inside the module a failure is an exception,
// which `guarded` turns back into a status.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstring>
#include <new>

extern "C" {
#include "base/arith.h"
#include "device/device.h"
#include "tensor/nest.h"
}

// For code that kernels run, which tests also compile for the host.
#define FH_SHARED __host__ __device__ inline __attribute__((always_inline))
#define FH_SHARED_OUTLINED static __host__ __device__ __attribute__((noinline, unused))

namespace fh {

inline const fh_services *services;

struct Failure {
  aclError code;  // the error text has been set
};

inline void check(cudaError_t error, const char *doing) {
  if (error == cudaSuccess) return;
  const aclError code = error == cudaErrorMemoryAllocation ? ACL_ERROR_RT_MEMORY_ALLOCATION
                                                           : ACL_ERROR_RT_INTERNAL_ERROR;
  throw Failure{services->reject(code, "CUDA failed %s: %s", doing, cudaGetErrorString(error))};
}

// For releases, which have no caller to tell. What makes one fail (a lost context, or a process
// that is exiting) fails the next checked call too.
inline void unreported(cudaError_t) {}

template <class Body>
aclError guarded(Body body) {
  try {
    body();
    return ACL_SUCCESS;
  } catch (const Failure &failure) {
    return failure.code;
  } catch (const std::bad_alloc &) {
    return services->reject(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of host memory");
  }
}

// Makes a GPU current for a scope: the program may use CUDA on this thread too.
class OnDevice {
 public:
  explicit OnDevice(int device) : device_(device) {
    check(cudaGetDevice(&previous_), "to find the current GPU");
    check(cudaSetDevice(device), "to select a GPU");
  }
  OnDevice(const OnDevice &) = delete;
  ~OnDevice() {
    if (previous_ != device_) unreported(cudaSetDevice(previous_));
  }

 private:
  int device_, previous_ = 0;
};

}  // namespace fh
