// What the operators that give values and their indices share.
#pragma once

#include "plan/call.h"

// Each with axis `dim` last.
typedef struct {
  fh_view keys, values, positions;
} fh_sorted_rows;

// The outputs have the shape of `self` with `count` on `dim`, size-1 axes apart. A negative `count`
// stands for the size of `self` there.
bool fh_expect_sorted_rows(fh_call *call, const fh_view *self, int64_t dim, int64_t count,
                           const fh_view *values, const fh_view *indices, fh_sorted_rows *rows);

static inline int64_t fh_last_size(const fh_view *rows) { return rows->shape[rows->rank - 1]; }
