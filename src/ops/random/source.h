// Where an operator's random numbers come from: the seed and the offset of prim/random.h.
#pragma once

#include "plan/call.h"

// INT64, of rank 0.
typedef struct {
  fh_view seed, offset;
} fh_random_source;

fh_random_source fh_source_by_value(fh_call *call, uint64_t seed, uint64_t offset);

// Tensors of one element, which are read at each launch, so that a graph's replays differ.
fh_random_source fh_source_in_tensors(fh_call *call, const fh_view *seed, const fh_view *offset,
                                      uint64_t more_offset);

// A complex view as its parts, along a new last axis; any other as it is.
fh_view fh_as_reals(fh_call *call, const fh_view *view);
