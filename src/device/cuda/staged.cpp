// Runs a step that has no kernel on the CPU, in host copies of its operands. The host waits for the
// stream.
#include <map>
#include <memory>

#include "device/cuda/launch.h"

namespace fh {
namespace {

// The part of a slot that the step's views lie in.
struct Mirror {
  fh_span span = {INT64_MAX, INT64_MIN};
  std::unique_ptr<char[]> bytes;

  int64_t size() const { return span.end - span.begin; }
  char *base() const { return bytes.get() - span.begin; }
};

bool is_touched(const fh_operand &operand) {
  return operand.access != FH_ABSENT && fh_view_count(&operand.view) > 0;
}

std::map<int, Mirror> download(const Launch &launch, const fh_step &step) {
  std::map<int, Mirror> mirrors;
  for (int i = 0; i < step.operand_count; i++) {
    if (!is_touched(step.operands[i])) continue;
    const fh_span span = fh_view_span(&step.operands[i].view);
    fh_span &all = mirrors[step.operands[i].view.slot].span;
    all = {fh_min(all.begin, span.begin), fh_max(all.end, span.end)};
  }
  for (auto &[slot, mirror] : mirrors) {
    mirror.bytes.reset(new char[mirror.size()]);
    // The operand may be in pinned memory, so CUDA must work out the direction.
    check(cudaMemcpyAsync(mirror.bytes.get(), launch.bases()[slot] + mirror.span.begin,
                          mirror.size(), cudaMemcpyDefault, launch.stream()),
          "to download an operand");
  }
  check(cudaStreamSynchronize(launch.stream()), "to download an operand");
  return mirrors;
}

// Only the view's own elements go back: another stream may be writing in its gaps.
void write_back(Launch &launch, const Tensor &output, const Mirror &mirror) {
  const fh_span span = fh_view_span(&output);
  char *staged = launch.allocate(span.end - span.begin);
  check(cudaMemcpyAsync(staged, mirror.base() + span.begin, span.end - span.begin,
                        cudaMemcpyHostToDevice, launch.stream()),
        "to upload a result");
  copy(launch, output, {output, staged - span.begin + output.offset * output.width()});
}

}  // namespace

void run_staged(Launch &launch, const fh_step &step) {
  const std::map<int, Mirror> mirrors = download(launch, step);
  const Faults &faults = launch.faults();
  if (faults.record->kind != FH_FAULT_NONE) return;

  std::vector<char *> bases(launch.plan().slot_count);
  for (const auto &[slot, mirror] : mirrors) bases[slot] = mirror.base();
  const aclError status = services->run_on_cpu(&launch.plan(), &step, bases.data(), faults.record);
  if (status != ACL_SUCCESS) throw Failure{status};

  for (int i = 0; i < step.operand_count; i++) {
    const fh_operand &operand = step.operands[i];
    if (!is_touched(operand) || !(operand.access & FH_WRITE)) continue;
    write_back(launch, launch.operand(step, i), mirrors.at(operand.view.slot));
  }
  const FaultState stopped = {faults.priority_of(*faults.record, 0)};
  if (faults.record->kind != FH_FAULT_NONE) {
    check(cudaMemcpyAsync(faults.state, &stopped, sizeof stopped, cudaMemcpyHostToDevice,
                          launch.stream()),
          "to record a fault");
  }
  // CUDA does not promise to have read pageable memory when a copy returns.
  check(cudaStreamSynchronize(launch.stream()), "to upload a result");
}

}  // namespace fh
