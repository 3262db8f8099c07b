// sort_slices: the positions that put the rows of a matrix in lexicographic order.
//
// Elements compare as sort's keys do, and equal rows keep their order. Rows that agree as far as a
// NaN may come in any order among themselves.
#pragma once

#include "prim/step.h"

enum {
  FH_SORT_SLICES_ROWS,       // dense [n, m], not empty; n fits an INT32
  FH_SORT_SLICES_POSITIONS,  // dense INT64 [n]
  FH_SORT_SLICES_WORKSPACE,  // dense INT64 [FH_SORT_SLICES_WORDS, n]
  FH_SORT_SLICES_OPERANDS,
};

enum { FH_SORT_SLICES_WORDS = 5 };
