// map: each program is compiled when it is first used, so a chain of functions costs one trip
// through memory. Large work gets a kernel for its dtypes and layout. Small work would never repay
// that, and shares one plain kernel for each program.
#include <algorithm>
#include <map>
#include <mutex>

#include "device/cuda/compiler.h"
#include "device/cuda/launch.h"
#include "device/cuda/map_arguments.h"
#include "device/cuda/map_source.h"

namespace fh {
namespace {

constexpr int64_t kSmallestSpecialised = 1 << 14;
constexpr int kMostLanes = 8;

cudaKernel_t kernel_for(const Gpu &gpu, const MapForm &form) {
  static std::mutex mutex;
  static auto &kernels = *new std::map<int, std::map<MapForm, cudaKernel_t>>;
  const std::lock_guard lock(mutex);
  cudaKernel_t &kernel = kernels[gpu.capability()][form];
  if (!kernel) kernel = compile(gpu, map_source(form), "map");
  return kernel;
}

// One member of a step.
class Member {
 public:
  Member(const Launch &launch, const fh_step &step, int member)
      : launch_(launch),
        program_(*params_of<fh_map>(step).program),
        scalars_(params_of<fh_map>(step).arguments + member * program_.argument_count),
        nest_(step.operands[member * program_.operand_count].view) {
    for (int i = 0; i < program_.operand_count; i++) {
      const int number = member * program_.operand_count + i;
      const fh_view &view = step.operands[number].view;
      tensors_[i] = is_ramp(i) ? Tensor{view, reinterpret_cast<char *>(view.offset)}
                               : launch.operand(step, number);
      nest_.add(view.stride, is_ramp(i) ? 1 : tensors_[i].width());
    }
    nest_.sort(program_.input_count).merge();
  }

  void run() {
    if (fh_nest_count(&nest_) >= kSmallestSpecialised) {
      const int lanes = lanes_for_a_thread();
      run(specialised(lanes));
      skip_columns(nest_.inner_size() / lanes * lanes);
    }
    run({&program_});
  }

 private:
  bool is_ramp(int i) const { return i >= program_.load_count && i < program_.input_count; }
  bool repeats(int i) const { return i < program_.input_count && nest_.inner_stride(i) == 0; }

  // As many as every operand can move with one aligned access.
  int lanes_for_a_thread() const {
    int lanes = kMostLanes;
    while (lanes > nest_.inner_size()) lanes /= 2;
    for (int i = 0; i < program_.operand_count; i++) {
      if (is_ramp(i) || repeats(i)) continue;
      if (nest_.inner_stride(i) != tensors_[i].width()) return 1;
      const int alignment = alignment_of(tensors_[i].address() | nest_.outer_strides(i));
      lanes = std::min(lanes, alignment / tensors_[i].width());
    }
    return lanes;
  }

  MapForm specialised(int lanes) const {
    MapForm form = {&program_, {}, lanes, nest_.rank == 1};
    for (int i = 0; i < program_.operand_count; i++) {
      form.operands.push_back({tensors_[i].dtype, lanes > 1 && repeats(i)});
    }
    return form;
  }

  void skip_columns(int64_t count) {
    nest_.shape[nest_.rank - 1] -= count;
    for (int i = 0; i < program_.operand_count; i++)
      tensors_[i].data += count * nest_.inner_stride(i);
  }

  // Leaves the columns that do not fill a thread's lanes.
  void run(const MapForm &form) const {
    const Nest nest = Nest(nest_).group(form.lanes);
    const Faults &faults = launch_.faults();
    MapArguments<FH_MAP_MAX_OPERANDS> arguments = {
        fh_nest_count(&nest), nest.rank, faults.stage_limit(),
        faults.state ? &faults.state->priority : nullptr};
    if (arguments.count == 0) return;
    std::copy_n(scalars_, program_.argument_count, arguments.scalars);
    for (int axis = 0; axis < nest.rank; axis++) {
      const Divisor size(nest.shape[nest.rank - 1 - axis]);
      arguments.axes[axis] = {size.value, size.magic, size.shift};
    }
    for (int i = 0; i < program_.operand_count; i++) {
      arguments.operands[i] = {tensors_[i].data, {}, tensors_[i].dtype, tensors_[i].width()};
      std::reverse_copy(nest.stride[i], nest.stride[i] + nest.rank, arguments.operands[i].stride);
    }
    void *parameters[] = {&arguments};
    const dim3 blocks(unsigned(fh_min(fh_ceil_div(arguments.count, kBlock), INT32_MAX)));
    const void *kernel = kernel_for(launch_.gpu(), form);
    check(cudaLaunchKernel(kernel, blocks, dim3(kBlock), parameters, 0, launch_.stream()),
          "to launch a kernel");
  }

  const Launch &launch_;
  const fh_map_program &program_;
  const uint64_t *scalars_;
  Nest nest_;
  Tensor tensors_[FH_MAP_MAX_OPERANDS];
};

void run_map(Launch &launch, const fh_step &step) {
  for (int member = 0; member < fh_map_member_count(&step); member++) {
    Member(launch, step, member).run();
  }
}

}  // namespace

const Driver fh_cuda_map = {run_map};

}  // namespace fh
