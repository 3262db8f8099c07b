// Cutting an axis into tiles, where a temporary for the whole of it would dwarf the operands.
#pragma once

#include "base/arith.h"
#include "tensor/view.h"

enum {
  FH_CACHED_ELEMENTS = 1 << 17,  // of a temporary that the next step should find in the cache
  FH_MOST_TILES = 4096,          // each has steps of its own
};

// How many of `count` slices make a tile, if each needs `each` elements of temporary memory.
static inline int64_t fh_slices_per_tile(int64_t count, double each) {
  const int64_t cached = (int64_t)(FH_CACHED_ELEMENTS / (each + 1)) + 1;
  return fh_max(cached, fh_ceil_div(count, FH_MOST_TILES));
}

// At most `most` slices on `axis`, from `first`.
static inline fh_view fh_tile_of(const fh_view *view, int axis, int64_t first, int64_t most) {
  return fh_view_slice(view, axis, first, fh_min(most, view->shape[axis] - first), 1);
}
