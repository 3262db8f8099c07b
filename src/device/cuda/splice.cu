// splice. The host cannot know the windows, so it describes the longest that each entry could
// write, and the kernel moves and trims that.

#include <algorithm>

#include "device/cuda/grid.h"
#include "device/cuda/units.h"

extern "C" {
#include "prim/splice.h"
}

namespace fh {
namespace {

enum { TO, FROM, SLICE };

constexpr int kUnitsPerThread = 4, kUnitsPerBlock = kUnitsPerThread * kBlock;

struct Entry {
  Walk<3> walk;
  char *to;
  const char *from;
  int64_t size, stride;  // of the target, on the window's axis
  int64_t longest;
  int64_t first_block;
  int unit;
};

struct Windows {
  const char *data, *enabled;
  int64_t stride, length_offset, enabled_stride;
  int width, slot;
  bool has_lengths;
};

struct Splice {
  const Entry *entries;
  int64_t entry_count, first_block;
  Windows windows;
  Faults faults;

  __device__ int64_t entry_of(int64_t block) const {
    int64_t low = 0, high = entry_count;
    while (high - low > 1) {
      const int64_t middle = (low + high) / 2;
      (entries[middle].first_block <= block ? low : high) = middle;
    }
    return low;
  }

  // The fault's kind is FH_FAULT_NONE for a good window.
  __device__ fh_fault read_window(int64_t k, int64_t &start, int64_t &length) const {
    const Entry &entry = entries[k];
    const char *window = windows.data + k * windows.stride;
    start = load_index(window, windows.width);
    length = entry.longest;
    if (windows.has_lengths) length = load_index(window + windows.length_offset, windows.width);
    if (length < 0 || length > entry.longest) {
      return {FH_FAULT_LENGTH, windows.slot, 2 * k + 1, length, entry.longest};
    }
    if (start >= 0 && start <= entry.size - length) return {};
    const int64_t position = windows.has_lengths ? 2 * k : k;
    return {FH_FAULT_WINDOW, windows.slot, position, start, entry.size - length};
  }

  __device__ void operator()(const Team &team, int64_t i) const {
    const int64_t block = first_block + i, k = entry_of(block);
    if (windows.enabled && !windows.enabled[k * windows.enabled_stride]) return;
    const Entry &entry = entries[k];
    const int64_t first = (block - entry.first_block) * kUnitsPerBlock;
    int64_t start, length;
    const fh_fault fault = read_window(k, start, length);
    team.each([&](int member) {
      if (fault.kind != FH_FAULT_NONE) {
        if (first + member == 0) report(faults, fault);
        return;
      }
      char *to = entry.to + start * entry.stride;
      for (int64_t j = first + member; j < first + kUnitsPerBlock; j += kBlock) {
        if (j >= entry.walk.count) break;
        const Offsets<3> offsets = entry.walk(j);
        if (offsets[SLICE] < length) {
          move_bytes(to + offsets[TO], entry.from + offsets[FROM], entry.unit);
        }
      }
    });
  }
};

Windows windows_of(const Launch &launch, const fh_step &step) {
  const Tensor windows = launch.operand(step, FH_SPLICE_WINDOWS);
  const Tensor enabled = launch.operand(step, FH_SPLICE_ENABLED);
  const int width = windows.width();
  const bool has_lengths = windows.rank == 2;
  return {windows.data,
          enabled.data,
          windows.shape[0] > 1 ? windows.stride[0] * width : 0,
          has_lengths ? windows.stride[1] * width : 0,
          enabled.stride[0],
          width,
          windows.slot,
          has_lengths};
}

Entry describe(const Tensor &target, const Tensor &updates, int64_t k, int axis, bool has_lengths) {
  if (axis < 0) axis += target.rank;
  const int width = target.width(), held_axis = axis - target.rank + updates.rank;
  Entry entry = {{}, target.data, updates.data + k * updates.stride[0] * width, target.shape[axis]};
  entry.stride = entry.size > 1 ? target.stride[axis] * width : 0;
  entry.longest = held_axis > 0 ? updates.shape[held_axis] : 1;
  if (has_lengths) entry.longest = fh_min(entry.longest, entry.size);

  Tensor to = target;
  to.shape[axis] = fh_min(entry.longest, entry.size);
  fh_view from = fh_view_select(&updates, 0, k);
  if (held_axis > 0) from.shape[held_axis - 1] = to.shape[axis];
  fh_view_broadcast(&from, to.rank, to.shape, &from);

  Nest nest = Nest(to).add(to).add(from.stride, width);
  if (has_lengths) add_coordinate(nest, axis);
  nest.sort(TO).merge();
  entry.unit = widest_unit(nest, width, to.address() | uintptr_t(entry.from) | entry.stride);
  entry.walk = Walk<3>(nest.group(entry.unit / width));
  return entry;
}

bool any_overlap(std::vector<std::pair<uintptr_t, uintptr_t>> &spans) {
  std::sort(spans.begin(), spans.end());
  return std::adjacent_find(spans.begin(), spans.end(), [](const auto &low, const auto &high) {
           return high.first < low.second;
         }) != spans.end();
}

}  // namespace

static void run_splice(Launch &launch, const fh_step &step) {
  const Tensor updates = launch.operand(step, FH_SPLICE_UPDATES);
  const Windows windows = windows_of(launch, step);
  const int64_t count = updates.shape[0];
  const bool has_one_target = step.operand_count == FH_SPLICE_FIRST_TARGET + 1;

  std::vector<Entry> entries;
  std::vector<std::pair<uintptr_t, uintptr_t>> spans;
  int64_t blocks = 0;
  for (int64_t k = 0; k < count; k++) {
    const Tensor target = launch.operand(step, FH_SPLICE_FIRST_TARGET + (has_one_target ? 0 : k));
    entries.push_back(
        describe(target, updates, k, params_of<fh_splice>(step).axis, windows.has_lengths));
    entries[k].first_block = blocks;
    blocks +=
        fh_max(fh_ceil_div(entries[k].walk.count, kUnitsPerBlock), 1);  // one checks the window
    if (target.count() > 0) spans.emplace_back(target.begin(), target.end());
  }

  const char *table = launch.upload(entries.data(), count * sizeof(Entry));
  Splice kernel = {reinterpret_cast<const Entry *>(table), count, 0, windows, launch.faults()};
  if (!any_overlap(spans)) return for_each_team(launch, blocks, kBlock, kernel);

  // The stream keeps entries in order, so that the last wins.
  for (int64_t k = 0; k < count; k++) {
    kernel.first_block = entries[k].first_block;
    const int64_t end = k + 1 < count ? entries[k + 1].first_block : blocks;
    for_each_team(launch, end - kernel.first_block, kBlock, kernel);
  }
}

const Driver fh_cuda_splice = {run_splice, kMayFault};

}  // namespace fh
