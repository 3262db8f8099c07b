// All that is particular to running on a GPU: launches, and how threads co-operate. A kernel is a
// plain struct with a call operator, so tests can replace this header and run it on the host.
#pragma once

#include <cuda_runtime.h>

#include "device/cuda/element.h"
#include "device/cuda/launch.h"

namespace fh {

// Threads that share one job: one alone, a warp or a block. Each method takes what one member does,
// as a function of its number, and every member must call it.
struct Team {
  int size;

  __device__ int member() const { return threadIdx.x & (size - 1); }

  template <class Body>
  __device__ void each(Body body) const {
    body(member());
  }

  // Makes what the members of a block have written visible to them all.
  __device__ void synchronize() const { __syncthreads(); }

  template <class T>
  __device__ T &block_memory() const {
    __shared__ T memory;
    return memory;
  }

  // Gives every member all their parts, combined in a fixed order. `combine` is commutative.
  template <class Part, class Combine>
  __device__ auto fold(Part part, Combine combine) const {
    auto value = part(member());
    if (size == 1) return value;
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      value = combine(value, exchange(value, distance));
    }
    if (size == kWarp) return value;
    auto &of_warp = block_memory<decltype(value)[kBlock / kWarp]>();
    if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < kBlock / kWarp; warp++) value = combine(value, of_warp[warp]);
    __syncthreads();
    return value;
  }

 private:
  template <class T>
  static __device__ T exchange(T value, int distance) {
    struct Words {
      uint32_t word[sizeof(T) / 4];
    } words = bit_cast<Words>(value);
    for (uint32_t &word : words.word) word = __shfl_xor_sync(~0U, word, distance);
    return bit_cast<T>(words);
  }
};

// Keeps the fault if it outranks the one recorded. Waiters leave as soon as they are outranked, so
// few ever take the lock, however many indices are bad.
__device__ inline void report(const Faults &faults, const fh_fault &fault, int operand = 0) {
  const unsigned long long priority = faults.priority_of(fault, operand);
  volatile FaultState *state = faults.state;
  while (state->priority < priority) {
    if (atomicCAS(&faults.state->lock, 0, 1) != 0) continue;
    __threadfence();
    if (state->priority < priority) {
      *faults.record = fault;
      state->priority = priority;
    }
    __threadfence_system();
    atomicExch(&faults.state->lock, 0);
  }
}

// Left to itself, with 0, the compiler may spill a few registers to fit in one more block.
template <class Kernel, class = void>
constexpr int kLeastBlocks = 0;
template <class Kernel>
constexpr int kLeastBlocks<Kernel, std::enable_if_t<Kernel::NeedsRegisters::value>> = 1;

template <class Kernel>
__global__ void __launch_bounds__(kBlock, kLeastBlocks<Kernel>)
    run_threads(const __grid_constant__ Kernel kernel, int64_t count, Faults faults) {
  if (faults.stop_this_stage()) return;
  const int64_t step = int64_t(gridDim.x) * kBlock;
  for (int64_t i = int64_t(blockIdx.x) * kBlock + threadIdx.x; i < count; i += step) kernel(i);
}

template <class Kernel>
__global__ void __launch_bounds__(kBlock, kLeastBlocks<Kernel>)
    run_teams(const __grid_constant__ Kernel kernel, int64_t count, int size, Faults faults) {
  if (faults.stop_this_stage()) return;
  const int teams = kBlock / size;
  const int64_t step = int64_t(gridDim.x) * teams;
  for (int64_t i = int64_t(blockIdx.x) * teams + threadIdx.x / size; i < count; i += step) {
    kernel(Team{size}, i);
  }
}

inline cudaLaunchConfig_t grid_of(const Launch &launch, int64_t blocks) {
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(unsigned(fh_min(blocks, INT32_MAX)));
  config.blockDim = dim3(kBlock);
  config.stream = launch.stream();
  return config;
}

// Runs kernel(i) for each i below `count`.
template <class Kernel>
void for_each(const Launch &launch, int64_t count, const Kernel &kernel) {
  if (count == 0) return;
  const cudaLaunchConfig_t grid = grid_of(launch, fh_ceil_div(count, kBlock));
  check(cudaLaunchKernelEx(&grid, run_threads<Kernel>, kernel, count, launch.faults()),
        "to launch a kernel");
}

// Runs kernel(team, i) for each i below `count`. `size` is 1, kWarp or kBlock.
template <class Kernel>
void for_each_team(const Launch &launch, int64_t count, int size, const Kernel &kernel) {
  if (count == 0) return;
  const cudaLaunchConfig_t grid = grid_of(launch, fh_ceil_div(count, kBlock / size));
  check(cudaLaunchKernelEx(&grid, run_teams<Kernel>, kernel, count, size, launch.faults()),
        "to launch a kernel");
}

}  // namespace fh
