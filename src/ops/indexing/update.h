// What the operators that overwrite part of a tensor share.
#pragma once

#include "plan/indexing.h"

typedef struct {
  fh_view target;  // of rank 1 or more
  int axis;
} fh_update;

// The target is `out`, into which `self` is first copied unless they are one argument.
bool fh_begin_update(fh_call *call, const fh_view *self, const fh_view *out, int64_t dim,
                     fh_update *update);
