// Stands in for src/device/cuda/block_scan.h, and the intrinsics that its users call.
#pragma once

#include "device/cuda/grid.h"

inline int __popc(uint32_t bits) { return __builtin_popcount(bits); }
inline int __ffs(uint32_t bits) { return __builtin_ffs(bits); }

namespace fh {

template <class T, class Combine, class Part, class Use>
T block_scan(const Team &block, T nothing, Combine combine, Part part, Use use) {
  T before[kBlock + 1] = {nothing};
  for (int member = 0; member < kBlock; member++)
    before[member + 1] = combine(before[member], part(member));
  block.each([&](int member) { use(member, before[member]); });
  return before[kBlock];
}

template <class Part, class Use>
int64_t block_scan(const Team &block, Part part, Use use) {
  return block_scan(block, int64_t(0), std::plus<int64_t>(), part, use);
}

}  // namespace fh
