// A prefix fold over a block. It is apart from grid.h because CUB is slow to compile.
#pragma once

#include <cub/block/block_scan.cuh>

#include "device/cuda/grid.h"

namespace fh {

// Calls `use(member, the fold of the parts before that member's)`, and returns the fold of them
// all.
template <class T, class Combine, class Part, class Use>
__device__ T block_scan(const Team &block, T nothing, Combine combine, Part part, Use use) {
  using Scan = cub::BlockScan<T, kBlock, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  T before, total;
  Scan(storage).ExclusiveScan(T(part(block.member())), before, nothing, combine, total);
  use(block.member(), before);
  block.synchronize();
  return total;
}

// The same for a sum.
template <class Part, class Use>
__device__ int64_t block_scan(const Team &block, Part part, Use use) {
  return block_scan(
      block, int64_t(0), [](int64_t a, int64_t b) { return a + b; }, part, use);
}

}  // namespace fh
