#include <cub/device/device_radix_sort.cuh>

#include "device/cuda/radix_sort.h"

namespace fh {

KeyedList radix_sort(Launch &launch, const KeyedList &list, int bits) {
  const KeyedList spare = allocate_list(launch, list.count);
  cub::DoubleBuffer<uint64_t> keys(list.keys, spare.keys);
  cub::DoubleBuffer<int64_t> values(list.values, spare.values);
  size_t bytes = 0;
  const auto sort = [&](void *memory) {
    check(cub::DeviceRadixSort::SortPairs(memory, bytes, keys, values, list.count, 0, bits,
                                          launch.stream()),
          "to sort");
  };
  // CUB would take this thread's last error for its own, though it be an old failed allocation.
  unreported(cudaGetLastError());
  sort(nullptr);  // which only finds the size
  sort(launch.allocate(int64_t(bytes)));
  return {keys.Current(), values.Current(), list.count};
}

}  // namespace fh
