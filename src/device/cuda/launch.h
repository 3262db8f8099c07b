// One launch of a plan on a stream: what a driver is given, and the drivers.
#pragma once

#include <vector>

#include "device/cuda/fault.h"
#include "device/cuda/gpu.h"
#include "device/cuda/walk.h"

namespace fh {

constexpr int kWarp = 32, kBlock = 256;

class Launch {
 public:
  // `faults` is needed only if `may_fault(plan)`.
  Launch(Gpu &gpu, cudaStream_t stream, const fh_work &work, Faults faults)
      : gpu_(gpu),
        stream_(stream),
        plan_(*work.launch.plan),
        bases_(work.memory),
        faults_(faults) {}
  Launch(const Launch &) = delete;
  ~Launch() { free_all_but(0); }

  void run();

  Gpu &gpu() const { return gpu_; }
  cudaStream_t stream() const { return stream_; }
  const fh_plan &plan() const { return plan_; }
  char *const *bases() const { return bases_; }  // by slot
  const Faults &faults() const { return faults_; }

  Tensor operand(const fh_step &step, int number) const;

  // Kernels launched after this do not run if one before it has found a fault.
  void next_stage() { faults_.stage += faults_.stage < Faults::kLastStage; }

  // Device memory that lasts, in stream order, until the step ends.
  char *allocate(int64_t bytes);
  char *upload(const void *host, int64_t bytes);

 private:
  void require_alignment() const;
  void bind_slots();
  void send_reports();
  void free_all_but(size_t first_allocations);

  Gpu &gpu_;
  cudaStream_t stream_;
  const fh_plan &plan_;
  char **bases_;
  Faults faults_;
  std::vector<void *> allocations_;
};

template <class Params>
const Params &params_of(const fh_step &step) {
  return *static_cast<const Params *>(step.params);
}

constexpr bool kMayFault = true;

// A file registers one by defining fh_cuda_<primitive>.
struct Driver {
  void (*run)(Launch &launch, const fh_step &step);
  bool may_fault;
  fh_counted *(*prepare)(const fh_step &step);  // null if it needs nothing
};

#define FH_PRIMITIVE(id, name, ...) extern const Driver fh_cuda_##name __attribute__((weak));
#include "prim/primitives.def"

void run_staged(Launch &launch, const fh_step &step);

fh_support supports(const fh_step *step);
aclError prepare(const fh_step *step, fh_counted **prepared);
bool may_fault(const fh_plan &plan);

// For drivers to build on. The tensors have one shape.
void copy(Launch &launch, const Tensor &to, const Tensor &from);

}  // namespace fh
