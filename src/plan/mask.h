// Building compress and locate steps (prim/mask.h). The caller has checked the shapes.
#pragma once

#include "plan/call.h"

// to = from[:, ..., :, mask], with the mask's first axis on `axis`.
void fh_emit_compress(fh_call *call, const fh_view *to, const fh_view *from, int axis,
                      const fh_view *mask);

// Returns a temporary with `columns` coordinates in a row for each axis of each mask.
fh_view fh_emit_locate(fh_call *call, int mask_count, const fh_view *const *masks, int64_t columns,
                       bool all_may_broadcast);

// out = from[mask], for an FH_SIZED `out` of rank 1. The mask has rank 1 or more.
void fh_emit_selected(fh_call *call, const fh_view *out, const fh_view *from, const fh_view *mask);

// out = from[:, ..., :, mask], for an FH_SIZED `out` of the shape of `from`, which is not empty,
// and a mask of ones and zeros of rank 1. Here and below, an `out` that shrinks on any axis but the
// first must be dense, and is dense under its true shape.
void fh_emit_selected_slices(fh_call *call, const fh_view *out, const fh_view *from, int axis,
                             const fh_view *mask);

// The coordinates of the true elements, listed along `axis` of an FH_SIZED `out` of rank 2.
void fh_emit_coordinates(fh_call *call, const fh_view *out, int axis, const fh_view *mask);
