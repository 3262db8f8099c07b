// The one device-wide sort, which is CUB's.
#pragma once

#include "device/cuda/launch.h"

namespace fh {

struct KeyedList {
  uint64_t *keys;
  int64_t *values;
  int64_t count;
};

inline KeyedList allocate_list(Launch &launch, int64_t count) {
  return {reinterpret_cast<uint64_t *>(launch.allocate(count * 8)),
          reinterpret_cast<int64_t *>(launch.allocate(count * 8)), count};
}

// Stable, by the low `bits` of each key. The list given is spoilt, unless it is the one returned.
KeyedList radix_sort(Launch &launch, const KeyedList &list, int bits);

// How many bits the numbers up to `largest` need.
inline int bits_for(uint64_t largest) { return 64 - __builtin_clzll(largest | 1); }

}  // namespace fh
