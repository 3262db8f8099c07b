// sort: along the last axis, the positions that put the keys in order, or some of those positions.
//
// Equal keys keep their order, in either direction. NaN is the largest key, and -0 equals +0.
#pragma once

#include "prim/step.h"

enum {
  FH_SORT_KEYS,       // of rank 1 or more, and not empty
  FH_SORT_POSITIONS,  // INT32 or INT64: the keys' shape, but that its rows may be shorter
  FH_SORT_WORKSPACE,  // for long rows alone: dense INT64, FH_SORT_WORDS_PER_KEY for each key
  FH_SORT_OPERANDS,
};

enum { FH_SORT_LONGEST_SHORT_ROW = 65536, FH_SORT_WORDS_PER_KEY = 3 };

typedef struct {
  bool descending;
  int64_t first;  // the place in the order with which each row of positions begins
} fh_sort_params;
