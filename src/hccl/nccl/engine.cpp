// The engine for GPUs, on NCCL. No call of NCCL's blocks, so that the thread which waits for one
// can see a deadline or an abort. Only that thread ever touches the communicator.
#include <nccl.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "hccl/guarded.h"

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;
using namespace std::chrono_literals;

constexpr auto kSpinning = 1ms;
constexpr auto kPollInterval = 50us;
constexpr auto kLongestFarewell = 10s;

// False if it is still under way.
bool check(cudaError_t error) {
  if (error == cudaSuccess || error == cudaErrorNotReady) return error == cudaSuccess;
  throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(error));
}

bool check(ncclResult_t result) {
  if (result == ncclSuccess || result == ncclInProgress) return result == ncclSuccess;
  throw std::runtime_error(std::string("NCCL failed: ") + ncclGetErrorString(result) + ": " +
                           ncclGetLastError(nullptr));
}

class OnDevice {
 public:
  explicit OnDevice(int device) {
    check(cudaGetDevice(&previous_));
    check(cudaSetDevice(device));
  }
  OnDevice(const OnDevice &) = delete;
  ~OnDevice() { cudaSetDevice(previous_); }

 private:
  int previous_ = 0;
};

// Only the environment can say these. What the user has set stands.
void configure() {
  const char *interfaces = getenv("HCCL_SOCKET_IFNAME");
  setenv("NCCL_SOCKET_IFNAME", interfaces && *interfaces ? interfaces : "=lo", 0);
  // Temporaries are in a memory pool, which the process's other GPUs cannot reach.
  setenv("NCCL_P2P_DIRECT_DISABLE", "1", 0);
}

struct Call {
  ncclComm_t comm;
  cudaStream_t stream;
  const fh_step &step;
  const fh_collective_params &params;
  char *const *data;  // of each operand
  void *token;        // a byte of the GPU's memory

  const fh_view &view(int operand) const { return step.operands[operand].view; }
  size_t count(int operand) const { return fh_view_count(&view(operand)); }
  size_t bytes(int operand) const { return count(operand) * fh_dtype_size(view(operand).dtype); }
  bool is_read(int operand) const { return step.operands[operand].access & FH_READ; }
};

enum { FROM = FH_COLLECTIVE_FROM, TO = FH_COLLECTIVE_TO };

// The CUDA device has already widened the integers that NCCL lacks.
ncclDataType_t type_of(fh_dtype dtype) {
  static constexpr std::pair<fh_dtype, ncclDataType_t> types[] = {
      {ACL_FLOAT, ncclFloat32}, {ACL_DOUBLE, ncclFloat64}, {ACL_INT8, ncclInt8},
      {ACL_UINT8, ncclUint8},   {ACL_INT32, ncclInt32},    {ACL_UINT32, ncclUint32},
      {ACL_INT64, ncclInt64},   {ACL_UINT64, ncclUint64},
  };
  for (const auto &[ours, theirs] : types) {
    if (ours == dtype) return theirs;
  }
  throw std::logic_error("this dtype cannot be reduced");
}

void reduce(const Call &call) {
  static constexpr ncclRedOp_t reductions[] = {ncclSum, ncclProd, ncclMax, ncclMin};
  const ncclRedOp_t op = reductions[call.params.terms.reduction];
  const ncclDataType_t type = type_of(call.view(TO).dtype);
  const size_t count = call.count(TO);
  check(call.params.pattern == FH_ALL_REDUCE
            ? ncclAllReduce(call.data[FROM], call.data[TO], count, type, op, call.comm, call.stream)
            : ncclReduce(call.data[FROM], call.data[TO], count, type, op, call.params.terms.root,
                         call.comm, call.stream));
}

void broadcast(const Call &call) {
  const int buffer = call.is_read(FROM) ? FROM : TO;
  check(ncclBroadcast(call.data[buffer], call.data[buffer], call.bytes(buffer), ncclUint8,
                      call.params.terms.root, call.comm, call.stream));
}

void all_gather(const Call &call) {
  check(ncclAllGather(call.data[FROM], call.data[TO], call.bytes(FROM), ncclUint8, call.comm,
                      call.stream));
}

void barrier(const Call &call) {
  check(ncclAllReduce(call.token, call.token, 1, ncclUint8, ncclMax, call.comm, call.stream));
}

void exchange(const Call &call) {
  check(ncclGroupStart());
  try {
    for (int i = 0; i < call.step.operand_count; i++) {
      const size_t bytes = call.bytes(i);
      const int peer = call.params.peers[i];
      if (bytes == 0) continue;
      check(call.is_read(i)
                ? ncclSend(call.data[i], bytes, ncclUint8, peer, call.comm, call.stream)
                : ncclRecv(call.data[i], bytes, ncclUint8, peer, call.comm, call.stream));
    }
  } catch (const std::exception &) {
    ncclGroupEnd();
    throw;
  }
  check(ncclGroupEnd());
}

}  // namespace

struct fh_mesh {
  int device, rank, size;
  milliseconds connect_limit;
  ncclUniqueId id = {};  // rank 0's
  ncclComm_t comm = nullptr;
  cudaStream_t stream = nullptr;
  void *token = nullptr;
  std::atomic<bool> is_aborted = false;

  // Until NCCL has done its part on the host, and then the GPU its own.
  void wait(milliseconds limit) const {
    const Clock::time_point start = Clock::now();
    for (;;) {
      ncclResult_t state = ncclSuccess;
      check(ncclCommGetAsyncError(comm, &state));
      if (check(state) && check(cudaStreamQuery(stream))) return;
      const Clock::duration waited = Clock::now() - start;
      if (is_aborted) throw std::runtime_error("aborted");
      if (waited >= limit) throw std::runtime_error("NCCL did not finish in time");
      waited < kSpinning ? std::this_thread::yield() : std::this_thread::sleep_for(kPollInterval);
    }
  }

  // A failure ends the communicator, so that no kernel outlives the buffers that it uses.
  template <class Begin>
  bool complete(milliseconds limit, fh_text *why, Begin begin) {
    return guarded(why, [&] {
      const OnDevice current(device);
      try {
        begin();
        wait(limit);
      } catch (const std::exception &) {
        if (comm) ncclCommAbort(std::exchange(comm, nullptr));
        throw;
      }
    });
  }
};

namespace {

fh_mesh *open_mesh(const char *, int device, int rank, int size, int64_t limit, fh_endpoint *own,
                   fh_text *why) {
  [[maybe_unused]] static const bool is_configured = (configure(), true);
  std::unique_ptr<fh_mesh> mesh;
  const bool is_open = guarded(why, [&] {
    mesh.reset(new fh_mesh{device, rank, size, milliseconds(limit)});
    if (rank != 0) return;
    const OnDevice current(device);
    check(ncclGetUniqueId(&mesh->id));
    static_assert(sizeof mesh->id <= sizeof own->bytes);
    for (int peer = 1; peer < size; peer++) {
      own[peer].length = sizeof mesh->id;
      memcpy(own[peer].bytes, &mesh->id, sizeof mesh->id);
    }
  });
  return is_open ? mesh.release() : nullptr;
}

bool connect_mesh(fh_mesh *mesh, const fh_endpoint *peers, fh_text *why) {
  if (mesh->rank != 0) memcpy(&mesh->id, peers[0].bytes, sizeof mesh->id);
  return mesh->complete(mesh->connect_limit, why, [&] {
    check(cudaStreamCreateWithFlags(&mesh->stream, cudaStreamNonBlocking));
    check(cudaMalloc(&mesh->token, 1));
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    check(ncclCommInitRankConfig(&mesh->comm, mesh->size, mesh->id, mesh->rank, &config));
  });
}

bool run_step(fh_mesh *mesh, const fh_step *step, char *const *data, uint32_t, int64_t limit,
              fh_text *why) {
  static constexpr void (*by_pattern[])(const Call &) = {reduce,     reduce,  broadcast,
                                                         all_gather, barrier, exchange};
  const auto &params = *static_cast<const fh_collective_params *>(step->params);
  return mesh->complete(milliseconds(limit), why, [&] {
    by_pattern[params.pattern]({mesh->comm, mesh->stream, *step, params, data, mesh->token});
  });
}

void abort_mesh(fh_mesh *mesh) { mesh->is_aborted = true; }

// What this rank has sent may still be on its way, so a sound communicator is flushed first.
void close_mesh(fh_mesh *mesh) {
  const auto flush = [&] {
    if (mesh->is_aborted) throw std::runtime_error("aborted");
    check(ncclCommFinalize(mesh->comm));
  };
  fh_text ignored;
  if (mesh->comm && mesh->complete(kLongestFarewell, &ignored, flush)) ncclCommDestroy(mesh->comm);
  if (mesh->token) cudaFree(mesh->token);
  if (mesh->stream) cudaStreamDestroy(mesh->stream);
  delete mesh;
}

}  // namespace

extern "C" const fh_engine foothill_engine = {open_mesh, connect_mesh, run_step, abort_mesh,
                                              close_mesh};
