// Stands in for src/device/cuda/radix_sort.cu.
#include "device/cuda/radix_sort.h"

#include <algorithm>
#include <numeric>

#include "simulation.h"

fh::KeyedList fh::radix_sort(Launch &launch, const KeyedList &list, int bits) {
  const KeyedList sorted = allocate_list(launch, list.count);
  simulation::enqueue([=] {
    const auto key = [&](int64_t i) { return list.keys[i] << (64 - bits); };
    std::vector<int64_t> order(list.count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return key(a) < key(b); });
    for (int64_t i = 0; i < list.count; i++) {
      sorted.keys[i] = list.keys[order[i]];
      sorted.values[i] = list.values[order[i]];
    }
  });
  return sorted;
}
