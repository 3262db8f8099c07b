// unpool: out becomes zeros, and then out[n, c, places[n, c, i]] takes source[n, c, i], for each i
// in order. It either adds that, in FP32 or better and rounding once, or is replaced by it.
//
// A place out of range moves nothing and is FH_FAULT_INDEX.
#pragma once

#include "prim/step.h"

// Of rank 3, and not both empty. `places` is INT32 or INT64, and the others have one dtype.
enum { FH_UNPOOL_SOURCE, FH_UNPOOL_PLACES, FH_UNPOOL_OUT, FH_UNPOOL_OPERANDS };

typedef struct {
  bool adds;
} fh_unpool_params;
