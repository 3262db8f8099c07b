// What a map's kernel is launched with. It has this text too, and declares only the operands that
// it uses, so those come last.
#pragma once

#include "device/cuda/core.h"
#include "map/limits.h"

namespace fh {

struct MapAxis {
  int64_t size;
  uint64_t magic;  // see Divisor
  int64_t shift;
};

struct MapOperand {
  char *data;  // a ramp's origin
  int64_t stride[FH_MAX_RANK];
  fh_dtype dtype;
  int32_t width;
};

// The innermost axis is first, and a step along it is a pack.
template <int kOperands>
struct MapArguments {
  int64_t count;
  int32_t rank;
  uint64_t stage_limit;                // 0, or see Faults::stop_this_stage
  const unsigned long long *priority;  // of any fault so far
  MapAxis axes[FH_MAX_RANK];
  uint64_t scalars[FH_MAP_MOST_ARGUMENTS];
  MapOperand operands[kOperands];
};

}  // namespace fh
