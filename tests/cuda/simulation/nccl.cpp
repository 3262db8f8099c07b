// The calls of NCCL that its engine makes, for ranks that are threads of one process, and the
// engine's few calls of CUDA. A call only leaves its work on the stream, for a query to run.
#include <nccl.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <vector>

using Bytes = std::vector<char>;

struct CUstream_st {
  std::list<std::function<bool()>> waiting;  // each is true once it has finished
};

namespace {

struct World {
  std::map<int, int> devices;                             // by rank
  std::map<std::pair<int, int>, std::deque<Bytes>> mail;  // by sender and receiver
};

std::mutex mutex;
auto &worlds = *new std::list<World>;
thread_local int current_device, group_depth;
thread_local const char *last_error = "";

}  // namespace

struct ncclComm {
  World &world;
  int rank, size;
  bool is_busy = true;  // as a communicator that does not block may be, until it is next asked

  void send(int peer, const void *data, size_t bytes) const {
    const std::lock_guard lock(mutex);
    const char *first = static_cast<const char *>(data);
    world.mail[{rank, peer}].emplace_back(first, first + bytes);
  }

  // Gives `use` a message of `bytes` from each of the ranks [first, end). Other sizes never meet.
  ncclResult_t receive(int first, int end, size_t bytes, cudaStream_t stream,
                       const std::function<void(int, const char *)> &use) {
    stream->waiting.emplace_back([=] {
      for (int peer = first; peer < end; peer++) {
        const std::deque<Bytes> &box = world.mail[{peer, rank}];
        if (box.empty() || box.front().size() != bytes) return false;
      }
      for (int peer = first; peer < end; peer++) {
        use(peer, world.mail[{peer, rank}].front().data());
        world.mail[{peer, rank}].pop_front();
      }
      return true;
    });
    return begin();
  }

  // Every rank hears from every rank, itself included.
  ncclResult_t share(const void *data, size_t bytes, cudaStream_t stream,
                     const std::function<void(int, const char *)> &use) {
    for (int peer = 0; peer < size; peer++) send(peer, data, bytes);
    return receive(0, size, bytes, stream, use);
  }

  ncclResult_t begin() {
    if (is_busy && group_depth == 0) return ncclInvalidArgument;
    is_busy = true;
    return ncclInProgress;
  }
};

namespace {

// As in NCCL, a maximum or a minimum passes over a NaN.
template <class T>
T combine(T a, T b, ncclRedOp_t op) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if (op == ncclSum) return T(Wrapping(a) + Wrapping(b));
  if (op == ncclProd) return T(Wrapping(a) * Wrapping(b));
  return std::isnan(a) ? b : op == ncclMax ? std::max(a, b) : std::min(a, b);
}

// A null `to` takes nothing.
template <class T>
ncclResult_t reduce(const void *from, void *to, size_t count, ncclRedOp_t op, ncclComm_t comm,
                    cudaStream_t stream) {
  return comm->share(from, count * sizeof(T), stream, [=](int peer, const char *data) {
    T *totals = static_cast<T *>(to);
    const T *terms = reinterpret_cast<const T *>(data);
    for (size_t i = 0; to && i < count; i++) {
      totals[i] = peer == 0 ? terms[i] : combine(totals[i], terms[i], op);
    }
  });
}

}  // namespace

const char *cudaGetErrorString(cudaError_t) { return "invalid argument"; }
cudaError_t cudaGetDevice(int *device) { return *device = current_device, cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return current_device = device, cudaSuccess; }
cudaError_t cudaMalloc(void **at, size_t bytes) { return *at = calloc(bytes, 1), cudaSuccess; }
cudaError_t cudaFree(void *at) { return free(at), cudaSuccess; }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return delete stream, cudaSuccess; }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
  return *stream = new CUstream_st, cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  const std::lock_guard lock(mutex);
  while (!stream->waiting.empty() && stream->waiting.front()()) stream->waiting.pop_front();
  return stream->waiting.empty() ? cudaSuccess : cudaErrorNotReady;
}

const char *ncclGetErrorString(ncclResult_t) { return "invalid usage"; }
const char *ncclGetLastError(ncclComm_t) { return last_error; }
ncclResult_t ncclGroupStart() { return group_depth++, ncclSuccess; }
ncclResult_t ncclGroupEnd() { return --group_depth < 0 ? ncclInvalidUsage : ncclInProgress; }
ncclResult_t ncclCommFinalize(ncclComm_t comm) { return comm->begin(); }
ncclResult_t ncclCommAbort(ncclComm_t comm) { return delete comm, ncclSuccess; }
ncclResult_t ncclCommDestroy(ncclComm_t comm) { return delete comm, ncclSuccess; }

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  const std::lock_guard lock(mutex);
  const size_t number = worlds.size();
  worlds.emplace_back();
  return memcpy(id, &number, sizeof number), ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
  if (config->blocking) return ncclInvalidArgument;
  int64_t number = 0;
  memcpy(&number, &id, sizeof number);
  const std::lock_guard lock(mutex);
  *comm = new ncclComm{*std::next(worlds.begin(), number), rank, size};
  (*comm)->world.devices[rank] = current_device;
  return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
  const std::lock_guard lock(mutex);
  const std::map<int, int> &devices = comm->world.devices;
  comm->is_busy = int(devices.size()) < comm->size;
  *state = comm->is_busy ? ncclInProgress : ncclSuccess;
  for (const auto &[rank, device] : devices) {
    if (rank == comm->rank || device != devices.at(comm->rank)) continue;
    last_error = "Duplicate GPU detected";
    *state = ncclInvalidUsage;
  }
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  static const std::map<ncclDataType_t, decltype(&reduce<float>)> by_type = {
      {ncclInt8, reduce<int8_t>},     {ncclUint8, reduce<uint8_t>}, {ncclInt32, reduce<int32_t>},
      {ncclUint32, reduce<uint32_t>}, {ncclInt64, reduce<int64_t>}, {ncclUint64, reduce<uint64_t>},
      {ncclFloat32, reduce<float>},   {ncclFloat64, reduce<double>}};
  return by_type.at(type)(from, to, count, op, comm, stream);
}

ncclResult_t ncclReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  return ncclAllReduce(from, comm->rank == root ? to : nullptr, count, type, op, comm, stream);
}

// The rest are only ever given bytes.

ncclResult_t ncclBroadcast(const void *from, void *to, size_t bytes, ncclDataType_t, int root,
                           ncclComm_t comm, cudaStream_t stream) {
  return comm->share(from, bytes, stream, [=](int peer, const char *data) {
    if (peer == root) memcpy(to, data, bytes);
  });
}

ncclResult_t ncclAllGather(const void *from, void *to, size_t bytes, ncclDataType_t,
                           ncclComm_t comm, cudaStream_t stream) {
  return comm->share(from, bytes, stream, [=](int peer, const char *data) {
    memcpy(static_cast<char *>(to) + peer * bytes, data, bytes);
  });
}

ncclResult_t ncclSend(const void *from, size_t bytes, ncclDataType_t, int peer, ncclComm_t comm,
                      cudaStream_t) {
  return comm->send(peer, from, bytes), comm->begin();
}

ncclResult_t ncclRecv(void *to, size_t bytes, ncclDataType_t, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return comm->receive(peer, peer + 1, bytes, stream,
                       [=](int, const char *data) { memcpy(to, data, bytes); });
}
