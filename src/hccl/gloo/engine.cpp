// The engine, on Gloo's TCP transport and its algorithms.
#include <gloo/allgather.h>
#include <gloo/allreduce.h>
#include <gloo/barrier.h>
#include <gloo/broadcast.h>
#include <gloo/reduce.h>
#include <gloo/transport/context.h>
#include <gloo/transport/tcp/device.h>
#include <gloo/types.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "hccl/guarded.h"

// Debian leaves out a header that <gloo/transport/tcp/context.h> includes. This is all we need of
// it.
namespace gloo::transport::tcp {
class Context : public gloo::transport::Context {
 public:
  void signalException(const std::string &message);
};
}  // namespace gloo::transport::tcp

namespace {

using std::chrono::milliseconds;

// Gloo's own rendezvous needs a store of keys. This one is handed the addresses.
class Context : public gloo::Context {
 public:
  Context(const char *host, int own_rank, int ranks) : gloo::Context(own_rank, ranks) {
    gloo::transport::tcp::attr where(host);
    where.ai_family = AF_INET;
    device_ = gloo::transport::tcp::CreateDevice(where);
    transportContext_ = device_->createContext(rank, size);
  }

  gloo::transport::Context &transport() { return *transportContext_; }

  // As Gloo does on a timeout. Its public closeConnections wakes nothing that waits on this side.
  void abort() {
    static_cast<gloo::transport::tcp::Context &>(transport()).signalException("aborted");
  }
};

struct Call {
  std::shared_ptr<gloo::Context> context;
  const fh_step &step;
  const fh_collective_params &params;
  char *const *data;  // of each operand
  uint32_t tag;
  milliseconds timeout;

  const fh_view &view(int operand) const { return step.operands[operand].view; }
  size_t count(int operand) const { return fh_view_count(&view(operand)); }
  size_t bytes(int operand) const { return count(operand) * fh_dtype_size(view(operand).dtype); }
  bool is_read(int operand) const { return step.operands[operand].access & FH_READ; }

  template <class Options>
  Options options() const {
    Options made(context);
    made.setTag(tag);
    made.setTimeout(timeout);
    return made;
  }
};

using Combine = void (*)(void *, const void *, const void *, size_t);

template <class T, fh_rank_reduction reduction>
void combine(void *out, const void *left, const void *right, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const T a = static_cast<const T *>(left)[i], b = static_cast<const T *>(right)[i];
    T &result = static_cast<T *>(out)[i];
    if constexpr (reduction == FH_RANKS_SUM) result = a + b;
    if constexpr (reduction == FH_RANKS_PRODUCT) result = a * b;
    if constexpr (reduction == FH_RANKS_MAX) result = a > b || std::isnan(a) ? a : b;
    if constexpr (reduction == FH_RANKS_MIN) result = a < b || std::isnan(a) ? a : b;
  }
}

template <class T, class Options>
Options reduction_options(const Call &call) {
  static constexpr Combine combiners[] = {combine<T, FH_RANKS_SUM>, combine<T, FH_RANKS_PRODUCT>,
                                          combine<T, FH_RANKS_MAX>, combine<T, FH_RANKS_MIN>};
  T *from = reinterpret_cast<T *>(call.data[FH_COLLECTIVE_FROM]);
  T *to = reinterpret_cast<T *>(call.data[FH_COLLECTIVE_TO]);
  auto options = call.options<Options>();
  if (from != to) options.setInput(from, call.count(FH_COLLECTIVE_FROM));
  options.setOutput(to, call.count(FH_COLLECTIVE_TO));
  options.setReduceFunction(combiners[call.params.terms.reduction]);
  return options;
}

// Up to here the number of messages decides the time, and BCUBE sends fewer than the ring.
constexpr size_t kLatencyBoundBytes = 1 << 20;
// Each of the ring's segments costs a handshake. This is twice Gloo's default.
constexpr size_t kSegmentBytes = 2 << 20;

template <class T>
void reduce_as(const Call &call) {
  if (call.params.pattern == FH_REDUCE_TO_ROOT) {
    auto options = reduction_options<T, gloo::ReduceOptions>(call);
    options.setRoot(call.params.terms.root);
    return gloo::reduce(options);
  }
  auto options = reduction_options<T, gloo::AllreduceOptions>(call);
  if (call.bytes(FH_COLLECTIVE_TO) <= kLatencyBoundBytes) {
    options.setAlgorithm(gloo::AllreduceOptions::Algorithm::BCUBE);
  }
  options.setMaxSegmentSize(kSegmentBytes);
  gloo::allreduce(options);
}

void reduce(const Call &call) {
  static constexpr std::pair<fh_dtype, void (*)(const Call &)> by_dtype[] = {
      {ACL_FLOAT, reduce_as<float>},   {ACL_DOUBLE, reduce_as<double>},
      {ACL_INT8, reduce_as<int8_t>},   {ACL_UINT8, reduce_as<uint8_t>},
      {ACL_INT16, reduce_as<int16_t>}, {ACL_UINT16, reduce_as<uint16_t>},
      {ACL_INT32, reduce_as<int32_t>}, {ACL_UINT32, reduce_as<uint32_t>},
      {ACL_INT64, reduce_as<int64_t>}, {ACL_UINT64, reduce_as<uint64_t>},
  };
  for (const auto &[dtype, run] : by_dtype) {
    if (dtype == call.view(FH_COLLECTIVE_TO).dtype) return run(call);
  }
  throw std::logic_error("this dtype cannot be reduced");
}

void broadcast(const Call &call) {
  const int buffer = call.is_read(FH_COLLECTIVE_FROM) ? FH_COLLECTIVE_FROM : FH_COLLECTIVE_TO;
  auto options = call.options<gloo::BroadcastOptions>();
  options.setOutput(call.data[buffer], call.bytes(buffer));
  options.setRoot(call.params.terms.root);
  gloo::broadcast(options);
}

void all_gather(const Call &call) {
  auto options = call.options<gloo::AllgatherOptions>();
  options.setOutput(call.data[FH_COLLECTIVE_TO], call.bytes(FH_COLLECTIVE_TO));
  gloo::allgather(options);
}

void barrier(const Call &call) {
  auto options = call.options<gloo::BarrierOptions>();
  gloo::barrier(options);
}

// Gloo ends the process if a message is longer than its buffer, so the size is part of the slot.
uint64_t slot_of(const Call &call, int operand) {
  constexpr uint64_t kOwnPrefix = uint64_t{0xFF} << 56;  // Gloo's algorithms use low ones
  const uint64_t form = call.bytes(operand) * FH_DTYPE_LIMIT + call.view(operand).dtype;
  return kOwnPrefix | (form ^ uint64_t{call.tag} << 24);
}

void exchange(const Call &call) {
  std::vector<std::unique_ptr<gloo::transport::UnboundBuffer>> buffers;
  for (int i = 0; i < call.step.operand_count; i++) {
    buffers.push_back(call.context->createUnboundBuffer(call.data[i], call.bytes(i)));
    if (call.is_read(i)) {
      buffers[i]->send(call.params.peers[i], slot_of(call, i));
    } else {
      buffers[i]->recv(call.params.peers[i], slot_of(call, i));
    }
  }
  for (int i = 0; i < call.step.operand_count; i++) {
    call.is_read(i) ? buffers[i]->waitSend(call.timeout) : buffers[i]->waitRecv(call.timeout);
  }
}

}  // namespace

struct fh_mesh {
  std::shared_ptr<Context> context;
};

namespace {

fh_mesh *open_mesh(const char *host, int, int rank, int size, int64_t timeout, fh_endpoint *own,
                   fh_text *why) {
  fh_mesh *mesh = nullptr;
  guarded(why, [&] {
    const auto context = std::make_shared<Context>(host, rank, size);
    context->transport().setTimeout(milliseconds(timeout));
    for (int peer = 0; peer < size; peer++) {
      if (peer == rank) continue;
      const std::vector<char> address = context->transport().createPair(peer)->address().bytes();
      static_assert(gloo::transport::Address::kMaxByteSize <= sizeof own->bytes);
      own[peer].length = address.size();
      std::copy(address.begin(), address.end(), own[peer].bytes);
    }
    mesh = new fh_mesh{context};
  });
  return mesh;
}

bool connect_mesh(fh_mesh *mesh, const fh_endpoint *peers, fh_text *why) {
  Context &context = *mesh->context;
  return guarded(why, [&] {
    for (int peer = 0; peer < context.size; peer++) {
      if (peer == context.rank) continue;
      context.getPair(peer)->connect({peers[peer].bytes, peers[peer].bytes + peers[peer].length});
    }
  });
}

bool run_step(fh_mesh *mesh, const fh_step *step, char *const *data, uint32_t tag, int64_t timeout,
              fh_text *why) {
  static constexpr void (*by_pattern[])(const Call &) = {reduce,     reduce,  broadcast,
                                                         all_gather, barrier, exchange};
  const auto &params = *static_cast<const fh_collective_params *>(step->params);
  mesh->context->transport().setTimeout(milliseconds(timeout));  // BCUBE ignores its own
  return guarded(why, [&] {
    by_pattern[params.pattern]({mesh->context, *step, params, data, tag, milliseconds(timeout)});
  });
}

void abort_mesh(fh_mesh *mesh) {
  fh_text ignored;
  guarded(&ignored, [&] { mesh->context->abort(); });
}

void close_mesh(fh_mesh *mesh) { delete mesh; }

}  // namespace

extern "C" const fh_engine foothill_engine = {open_mesh, connect_mesh, run_step, abort_mesh,
                                              close_mesh};
