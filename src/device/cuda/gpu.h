// What all the streams of one GPU share.
#pragma once

#include "device/cuda/core.h"

struct cublasLtContext;

namespace fh {

// Made on first use, and never destroyed: programs release memory and streams from exit hooks.
class Gpu {
 public:
  static Gpu &get(int device);

  int device() const { return device_; }
  int capability() const { return capability_; }  // 90 for 9.0
  bool has_fp8_cores() const;

  // Intermediates come from here. It keeps what is freed, until an allocation of the program's
  // needs the room.
  cudaMemPool_t pool() const { return pool_; }

  cublasLtContext *blas();

 private:
  explicit Gpu(int device);

  int device_, capability_;
  cudaMemPool_t pool_ = nullptr;
  cublasLtContext *blas_ = nullptr;
};

}  // namespace fh
