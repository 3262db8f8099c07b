// The two primitives that turn masks into packed results. A mask is BOOL, any non-zero byte is
// true, and its true elements are numbered k = 0, 1... in row-major order.
//
// The output's shape fixes their count. If the data disagrees, that is FH_FAULT_COUNT and nothing
// is written. Any view may be empty: the count is checked all the same.
//
// With a `count`, a rank-0 INT64, the shape only bounds it: the step writes the leading part of the
// output, and the count. More than there is room for is FH_FAULT_ROOM, and a count of 0.
#pragma once

#include "prim/step.h"

// compress: to[a..., k, b...] = from[a..., the place of true element k, b...].
//
// `to` and `from` have dtypes of one width in whole bytes, and do not overlap.
enum {
  FH_COMPRESS_TO,
  FH_COMPRESS_FROM,
  FH_COMPRESS_MASK,
  FH_COMPRESS_COUNT,
  FH_COMPRESS_OPERANDS
};

typedef struct {
  int32_t axis;  // the first of those that the mask covers in `from`, and that of k in `to`
} fh_compress;

void fh_compress_footprint(const fh_step *step, int operand, char *const *bases,
                           fh_view_visitor *visit, void *context);

// locate: places[j, k] = the coordinate on axis j of true element k, for several masks at once.
//
// `places` is INT64, with a row for each axis of each mask in turn. A mask with one true
// element broadcasts: it fills its rows with that element's coordinates. With a count there is one
// mask, which never does.
enum { FH_LOCATE_PLACES, FH_LOCATE_COUNT, FH_LOCATE_FIRST_MASK };

typedef struct {
  bool all_may_broadcast;  // otherwise some mask must have a true element for each column
  bool packs;              // with a count and dense `places`: its rows are that count apart
} fh_locate;

void fh_locate_footprint(const fh_step *step, int operand, char *const *bases,
                         fh_view_visitor *visit, void *context);
