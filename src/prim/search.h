// search: out[b..., j] = how many of sorted[b..., :] are less than values[b..., j] or, if
// `inclusive`, at most that. NaN is above everything, itself included.
//
// A row that is not in ascending order gives some count from 0 to its length.
#pragma once

#include "prim/step.h"

// None is empty. They have one rank, of 1 or more, and differ in their last size alone.
enum {
  FH_SEARCH_SORTED,  // FLOAT, DOUBLE or INT64, with contiguous rows
  FH_SEARCH_VALUES,  // of any real dtype, which is converted to that one
  FH_SEARCH_OUT,     // the shape of the values; INT32 or INT64
  FH_SEARCH_OPERANDS,
};

typedef struct {
  bool inclusive;
} fh_search;
