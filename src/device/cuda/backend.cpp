// The module's entry point, and devices, memory and events.
#include <algorithm>

#include "device/cuda/launch.h"
#include "device/cuda/queue.h"

namespace fh {
namespace {

// Clients read a little past their allocations. A GPU commits slack at once, so it is bounded.
constexpr size_t kLeastSlack = 4 << 10, kMostSlack = 16 << 20;

size_t with_slack(size_t bytes) {
  const size_t slack = std::clamp(bytes, kLeastSlack, kMostSlack);
  return bytes > SIZE_MAX - slack ? SIZE_MAX : bytes + slack;
}

template <class Body>
aclError on_device(int device, Body body) {
  return guarded([&] {
    const OnDevice current(device);
    body();
  });
}

template <class Wait>
aclError timed(Wait wait) {
  bool is_in_time = true;
  const aclError status = guarded([&] { is_in_time = wait(); });
  return is_in_time ? status : ACL_ERROR_RT_WAIT_TIMEOUT;
}

aclError open_devices(int *count) {
  const cudaError_t error = cudaGetDeviceCount(count);
  if (error == cudaSuccess && *count > 0) return ACL_SUCCESS;
  int driver = 0;
  const bool has_driver = cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
  return services->reject(ACL_ERROR_RT_NO_DEVICE, "FOOTHILL_DEVICE is cuda, but %s",
                          !has_driver ? "no NVIDIA driver is installed"
                          : error     ? cudaGetErrorString(error)
                                      : "there is no NVIDIA GPU");
}

aclError memory_size(int device, size_t *bytes) {
  return guarded([&] {
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, device), "to query a GPU");
    *bytes = properties.totalGlobalMem;
  });
}

aclError available_memory(int device, size_t *bytes) {
  return on_device(device, [&] {
    size_t total = 0;
    check(cudaMemGetInfo(bytes, &total), "to query a GPU's memory");
  });
}

aclError allocate(int device, size_t bytes, fh_block *block) {
  return on_device(device, [&] {
    void *start = nullptr;
    cudaError_t error = cudaMalloc(&start, with_slack(bytes));
    if (error == cudaErrorMemoryAllocation) {
      check(cudaMemPoolTrimTo(Gpu::get(device).pool(), 0), "to trim a memory pool");
      error = cudaMalloc(&start, with_slack(bytes));
    }
    check(error, "to allocate device memory");
    *block = {static_cast<char *>(start), with_slack(bytes)};
  });
}

aclError allocate_host(int device, size_t bytes, fh_block *block) {
  return on_device(device, [&] {
    void *start = nullptr;
    check(cudaHostAlloc(&start, with_slack(bytes), cudaHostAllocPortable | cudaHostAllocMapped),
          "to allocate pinned memory");
    *block = {static_cast<char *>(start), with_slack(bytes)};
  });
}

aclError pin(fh_block block) {
  return guarded([&] {
    check(cudaHostRegister(block.start, block.bytes,
                           cudaHostRegisterPortable | cudaHostRegisterMapped),
          "to pin memory");
  });
}

bool can_access_peer(int device, int peer) {
  int can = 0;
  return cudaDeviceCanAccessPeer(&can, device, peer) == cudaSuccess && can;
}

aclError enable_peer(int device, int peer) {
  return on_device(device, [&] {
    const cudaError_t error = cudaDeviceEnablePeerAccess(peer, 0);
    if (error != cudaErrorPeerAccessAlreadyEnabled) check(error, "to enable access to a peer");
  });
}

// The runtime has drained the streams. This thread's own stream waits for none of the program's.
aclError transfer_now(int device, const fh_work *work) {
  return on_device(device, [&] {
    transfer(*work, cudaStreamPerThread);
    check(cudaStreamSynchronize(cudaStreamPerThread), "to copy");
  });
}

aclError create_signal(int device, fh_signal **signal) {
  return on_device(device, [&] {
    auto made = std::make_unique<fh_signal>();
    check(cudaEventCreateWithFlags(&made->event, cudaEventDefault), "to create an event");
    *signal = made.release();
  });
}

void destroy_signal(fh_signal *signal) {
  unreported(cudaEventDestroy(signal->event));
  delete signal;
}

aclError elapsed(fh_signal *start, fh_signal *end, float *milliseconds) {
  return guarded([&] {
    check(cudaEventElapsedTime(milliseconds, start->event, end->event), "to time events");
  });
}

// It leaves out virtual memory, which the runtime then refuses.
fh_backend describe() {
  fh_backend cuda = {};
  cuda.name = "cuda";
  cuda.supports = supports;
  cuda.prepare = prepare;
  cuda.open = open_devices;
  cuda.close = [] { services->stop_cpu_threads(); };
  cuda.memory_size = memory_size;
  cuda.available_memory = available_memory;

  cuda.allocate = allocate;
  cuda.release = [](int, fh_block block) { unreported(cudaFree(block.start)); };
  cuda.allocate_host = allocate_host;
  cuda.release_host = [](int, fh_block block) { unreported(cudaFreeHost(block.start)); };
  cuda.pin = pin;
  cuda.unpin = [](fh_block block) { unreported(cudaHostUnregister(block.start)); };
  cuda.can_access_peer = can_access_peer;
  cuda.enable_peer = enable_peer;

  cuda.create_queue = [](int device, fh_queue **queue) {
    return on_device(device, [&] { *queue = new fh_queue(device); });
  };
  cuda.destroy_queue = [](fh_queue *queue) { delete queue; };
  cuda.submit = [](fh_queue *queue, const fh_work *work) {
    return guarded([&] { queue->submit(*work); });
  };
  cuda.wait_queue = [](fh_queue *queue, int64_t deadline) {
    return timed([&] { return queue->wait(deadline); });
  };
  cuda.take_fault = [](fh_queue *queue, uint64_t up_to, fh_fault_report *report) {
    return queue->take_fault(up_to, report);
  };
  cuda.transfer = transfer_now;

  cuda.create_signal = create_signal;
  cuda.destroy_signal = destroy_signal;
  cuda.wait_signal = [](fh_signal *signal, int64_t deadline) {
    return timed([&] { return wait_for(*signal, deadline); });
  };
  cuda.elapsed = elapsed;
  return cuda;
}

}  // namespace
}  // namespace fh

extern "C" const fh_backend *foothill_backend(const fh_services *services) {
  static const fh_backend backend = fh::describe();
  fh::services = services;
  return &backend;
}
