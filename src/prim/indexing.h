// gather and scatter: a plain view is walked, and for each of its elements p, indices give the
// matching element q of an indexed view.
//
//   q[picks[i]] = index_i[p]      for each index operand i
//   q[walks[a]] = p[a]            for each axis a of the plain view with walks[a] >= 0
//
//   gather    plain[p] = indexed[q]
//   scatter   indexed[q] = plain[p], in row-major order of p, so that the last duplicate wins
//
// Every axis of the indexed view is picked or walked, once. In a scatter, at most one axis of the
// plain view walks none. The plain view is not empty. The two have dtypes of one width in whole
// bytes, and do not overlap.
//
// An index operand is INT32 or INT64. It has the plain view's rank, and on each axis the same size
// or 1, which broadcasts. A bad index moves nothing and is FH_FAULT_INDEX; the others still move.
#pragma once

#include <string.h>

#include "prim/step.h"

enum { FH_INDEXING_PLAIN, FH_INDEXING_INDEXED, FH_INDEXING_FIRST_INDEX };

// What a scatter does with the element that it finds. All but the first are for FLOAT, DOUBLE, BOOL
// and the integers, which wrap. NaN propagates.
typedef enum {
  FH_SCATTER_REPLACE,
  FH_SCATTER_ADD,
  FH_SCATTER_MULTIPLY,
  FH_SCATTER_MAXIMUM,
  FH_SCATTER_MINIMUM,
} fh_scatter_mode;

enum { FH_WALKS_NONE = -1 };

typedef struct {
  int32_t walks[FH_MAX_RANK];
  int32_t picks[FH_MAX_RANK];
  bool wraps;  // a negative index counts from the end, instead of being bad
  bool skips;  // or it moves nothing, and is no fault; not for a scatter that combines
  fh_scatter_mode mode;
} fh_indexing;

static inline int fh_index_count(const fh_step *step) {
  return step->operand_count - FH_INDEXING_FIRST_INDEX;
}

// The value at `offset` elements from the first of a host-readable INT32 or INT64 view.
static inline int64_t fh_read_index(const fh_view *view, char *const *bases, int64_t offset) {
  const char *data = fh_view_data(view, bases);
  int32_t narrow;
  int64_t wide;
  if (view->dtype == ACL_INT32) {
    memcpy(&narrow, data + offset * 4, sizeof narrow);
    return narrow;
  }
  memcpy(&wide, data + offset * 8, sizeof wide);
  return wide;
}

// Finds the bad index at the lowest position, in the first operand if several tie. `fault` is left
// alone if there is none.
void fh_indexing_find_fault(const fh_step *step, char *const *bases, fh_fault *fault);

void fh_indexing_footprint(const fh_step *step, int operand, char *const *bases,
                           fh_view_visitor *visit, void *context);
