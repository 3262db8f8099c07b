// The calls of the CUDA runtime that the module makes, for four GPUs of compute capability 9.0.
// All streams share one queue, which is one of the orders that CUDA allows.
#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "simulation.h"

using Clock = std::chrono::steady_clock;

struct CUevent_st {
  std::shared_ptr<Clock::time_point> time;  // of the latest record; zero until that has run
};

namespace {

constexpr int kGpus = 4;
constexpr size_t kMemoryBytes = size_t(8) << 30, kAlignment = 256;

struct Block {
  size_t bytes;
  cudaMemoryType type;  // device or pinned
};

struct State {
  std::recursive_mutex mutex;
  std::deque<std::function<void()>> queue;
  std::map<const char *, Block> blocks;
  size_t pooled = 0, most_pooled = 0;  // in the order of the stream
} &state = *new State;

thread_local int current_device;

// False if there was nothing to run.
bool run_one() {
  const std::lock_guard lock(state.mutex);
  if (state.queue.empty()) return false;
  const std::function<void()> work = std::move(state.queue.front());
  state.queue.pop_front();
  work();
  return true;
}

cudaError_t run_all() {
  while (run_one()) continue;
  return cudaSuccess;
}

cudaError_t later(std::function<void()> work) {
  simulation::enqueue(std::move(work));
  return cudaSuccess;
}

cudaMemoryType type_at(const void *address) {
  const std::lock_guard lock(state.mutex);
  const char *byte = static_cast<const char *>(address);
  auto block = state.blocks.upper_bound(byte);
  if (block == state.blocks.begin()) return cudaMemoryTypeUnregistered;
  --block;
  return byte < block->first + block->second.bytes ? block->second.type
                                                   : cudaMemoryTypeUnregistered;
}

bool is_pageable(const void *address) { return type_at(address) == cudaMemoryTypeUnregistered; }

cudaMemcpyKind direction(const void *to, const void *from) {
  const bool to_device = type_at(to) == cudaMemoryTypeDevice;
  if (type_at(from) == cudaMemoryTypeDevice) {
    return to_device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  }
  return to_device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

cudaError_t add_block(void *address, Block block) {
  const std::lock_guard lock(state.mutex);
  const bool is_new = state.blocks.emplace(static_cast<char *>(address), block).second;
  return is_new ? cudaSuccess : cudaErrorInvalidValue;
}

// New memory holds NaN, and -1 as an integer.
cudaError_t allocate(void **address, size_t bytes, cudaMemoryType type = cudaMemoryTypeDevice) {
  if (bytes > kMemoryBytes || posix_memalign(address, kAlignment, bytes)) {
    return cudaErrorMemoryAllocation;
  }
  memset(*address, 0xFF, bytes);
  return add_block(*address, {bytes, type});
}

cudaError_t release(void *address) {
  const cudaError_t error = cudaHostUnregister(address);
  if (error == cudaSuccess) free(address);
  return error;
}

bool has_run(cudaEvent_t event) {
  const std::lock_guard lock(state.mutex);
  return !event->time || *event->time != Clock::time_point();
}

}  // namespace

void simulation::enqueue(std::function<void()> work) {
  const std::lock_guard lock(state.mutex);
  state.queue.push_back(std::move(work));
}

const char *cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}

cudaError_t cudaDriverGetVersion(int *version) { return *version = CUDART_VERSION, cudaSuccess; }
cudaError_t cudaGetDeviceCount(int *count) { return *count = kGpus, cudaSuccess; }
cudaError_t cudaGetDevice(int *device) { return *device = current_device, cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return current_device = device, cudaSuccess; }
cudaError_t cudaDeviceCanAccessPeer(int *, int, int) { return cudaErrorInvalidDevice; }
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return cudaErrorInvalidDevice; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
  properties->totalGlobalMem = kMemoryBytes;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
  *value = attribute == cudaDevAttrComputeCapabilityMajor ? 9 : 0;
  return cudaSuccess;
}

// Counts only the most that the pools have held since it was last asked.
cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
  const std::lock_guard lock(state.mutex);
  *total = kMemoryBytes;
  *available = kMemoryBytes - std::exchange(state.most_pooled, 0);
  return cudaSuccess;
}

cudaError_t cudaHostRegister(void *address, size_t bytes, unsigned) {
  return add_block(address, {bytes, cudaMemoryTypeHost});
}

cudaError_t cudaHostUnregister(void *address) {
  const std::lock_guard lock(state.mutex);
  return state.blocks.erase(static_cast<char *>(address)) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMalloc(void **address, size_t bytes) { return allocate(address, bytes); }
cudaError_t cudaHostAlloc(void **address, size_t bytes, unsigned) {
  return allocate(address, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaFree(void *address) { return run_all(), release(address); }
cudaError_t cudaFreeHost(void *address) { return cudaFree(address); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t *, const cudaMemPoolProps *) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return cudaSuccess; }

cudaError_t cudaMallocFromPoolAsync(void **address, size_t bytes, cudaMemPool_t, cudaStream_t) {
  const std::lock_guard lock(state.mutex);
  const cudaError_t error = allocate(address, bytes);
  if (error == cudaSuccess) state.most_pooled = std::max(state.most_pooled, state.pooled += bytes);
  return error;
}

cudaError_t cudaFreeAsync(void *address, cudaStream_t) {
  const std::lock_guard lock(state.mutex);
  state.pooled -= state.blocks.at(static_cast<char *>(address)).bytes;
  return later([=] { release(address); });
}

// A pageable source is read at once, and the host waits for a pageable destination.
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t) {
  if (kind != cudaMemcpyDefault && kind != direction(to, from)) {
    return cudaErrorInvalidMemcpyDirection;
  }
  if (is_pageable(to)) return run_all(), memmove(to, from, bytes), cudaSuccess;
  if (!is_pageable(from)) return later([=] { memmove(to, from, bytes); });
  const char *first = static_cast<const char *>(from);
  return later(
      [=, staged = std::vector(first, first + bytes)] { memcpy(to, staged.data(), bytes); });
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t rows, cudaMemcpyKind kind, cudaStream_t stream) {
  if (width > to_pitch || width > from_pitch) return cudaErrorInvalidPitchValue;
  for (size_t row = 0; row < rows; row++) {
    cudaMemcpyAsync(static_cast<char *>(to) + row * to_pitch,
                    static_cast<const char *>(from) + row * from_pitch, width, kind, stream);
  }
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t) {
  return is_pageable(to) ? cudaErrorInvalidValue : later([=] { memset(to, value, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *, unsigned) { return cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return run_all(); }
cudaError_t cudaStreamQuery(cudaStream_t) { return run_one() ? cudaErrorNotReady : cudaSuccess; }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
  return *event = new CUevent_st, cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return run_all(); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  event->time = std::make_shared<Clock::time_point>();
  return later([time = event->time] { *time = Clock::now(); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return has_run(event) ? cudaSuccess : (run_one(), cudaErrorNotReady);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!start->time || !end->time) return cudaErrorInvalidResourceHandle;
  if (!has_run(start) || !has_run(end)) return cudaErrorNotReady;
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  return cudaSuccess;
}
