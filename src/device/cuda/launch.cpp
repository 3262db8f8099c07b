#include "device/cuda/launch.h"

#include "device/cuda/upload.h"

namespace fh {
namespace {

const Driver *const kDrivers[] = {
#define FH_PRIMITIVE(id, name, ...) &fh_cuda_##name,
#include "prim/primitives.def"
};

const Driver &driver_of(const fh_step &step) {
  static const Driver staged = {run_staged, kMayFault};
  return kDrivers[step.prim] ? *kDrivers[step.prim] : staged;
}

}  // namespace

fh_support supports(const fh_step *step) {
  return !kDrivers[step->prim] ? FH_STAGES : driver_of(*step).prepare ? FH_PREPARES : FH_RUNS;
}

aclError prepare(const fh_step *step, fh_counted **prepared) {
  return guarded([&] { *prepared = kDrivers[step->prim]->prepare(*step); });
}

bool may_fault(const fh_plan &plan) {
  for (const fh_step *step = plan.steps; step; step = step->next) {
    if (driver_of(*step).may_fault) return true;
  }
  return false;
}

void Launch::free_all_but(size_t first_allocations) {
  for (; allocations_.size() > first_allocations; allocations_.pop_back()) {
    if (allocations_.back()) unreported(cudaFreeAsync(allocations_.back(), stream_));
  }
}

char *Launch::allocate(int64_t bytes) {
  void *&allocation = allocations_.emplace_back();
  check(cudaMallocFromPoolAsync(&allocation, fh_max(bytes, 1), gpu_.pool(), stream_),
        "to allocate intermediate results");
  return static_cast<char *>(allocation);
}

char *Launch::upload(const void *host, int64_t bytes) {
  char *device = allocate(bytes);
  if (bytes > 0) upload_through_pinned(gpu_.device(), device, host, bytes, stream_);
  return device;
}

Tensor Launch::operand(const fh_step &step, int number) const {
  const fh_operand &operand = step.operands[number];
  if (operand.access == FH_ABSENT) return {fh_view{}, nullptr};
  return {operand.view, fh_view_data(&operand.view, bases_)};
}

// A GPU traps on a misaligned access, and the context does not survive that.
void Launch::require_alignment() const {
  for (int i = 0; i < plan_.slot_count; i++) {
    const fh_slot &slot = plan_.slots[i];
    if (slot.kind != FH_SLOT_ARGUMENT || slot.access == FH_ABSENT) continue;
    const int width = fh_dtype_size(slot.view.dtype);
    if (width <= 1 || fh_view_count(&slot.view) == 0 || uintptr_t(bases_[i]) % width == 0) continue;
    throw Failure{services->reject(ACLNN_ERR_PARAM_INVALID,
                                   "%s is at %p; a GPU needs %s data at a multiple of %d bytes",
                                   services->slot_name(&slot).text, static_cast<void *>(bases_[i]),
                                   fh_dtype_name(slot.view.dtype), width)};
  }
}

void Launch::bind_slots() {
  char *scratch = plan_.scratch_bytes > 0 ? allocate(plan_.scratch_bytes) : nullptr;
  for (int i = 0; i < plan_.slot_count; i++) {
    const fh_slot &slot = plan_.slots[i];
    if (slot.kind == FH_SLOT_TEMPORARY) bases_[i] = scratch + slot.scratch_offset;
    if (slot.kind == FH_SLOT_CONSTANT || slot.kind == FH_SLOT_REPORT)
      bases_[i] = upload(slot.constant, fh_view_span(&slot.view).end);
  }
}

// Their memory is the plan's, which may not outlast this call.
void Launch::send_reports() {
  for (int i = 0; i < plan_.slot_count; i++) {
    const fh_slot &slot = plan_.slots[i];
    if (slot.kind != FH_SLOT_REPORT) continue;
    check(cudaMemcpyAsync(const_cast<void *>(slot.constant), bases_[i],
                          fh_view_span(&slot.view).end, cudaMemcpyDeviceToHost, stream_),
          "to download the size of a result");
    check(cudaStreamSynchronize(stream_), "to download the size of a result");
  }
}

void Launch::run() {
  require_alignment();
  bind_slots();
  const size_t for_slots = allocations_.size();
  for (const fh_step *step = plan_.steps; step; step = step->next) {
    const Driver &driver = driver_of(*step);
    driver.run(*this, *step);
    free_all_but(for_slots);
    if (driver.may_fault) next_stage();
  }
  send_reports();
}

}  // namespace fh
