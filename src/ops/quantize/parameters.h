// Laying scales and offsets out so that they broadcast to what they apply to.
#pragma once

#include "ops/quantize/codes.h"

// A parameter that may be absent.
typedef struct {
  bool is_given;
  fh_view view;
} fh_factor;

static inline const fh_view *fh_if_given(const fh_factor *factor) {
  return factor->is_given ? &factor->view : NULL;
}

// One value, or a vector that lies along `axis` of `x`, or anything else that broadcasts to `x`.
fh_factor fh_along_axis(fh_call *call, const fh_view *parameter, const fh_view *x, int64_t axis);

// fh_emit_quantised, with a scale and an offset that are laid out so.
void fh_emit_along_axis(fh_call *call, const fh_quantised *q, const fh_view *x, fh_affine given,
                        int64_t axis);

// One value for each row of `x`.
fh_factor fh_for_each_row(fh_call *call, const fh_view *parameter, const fh_view *x);

// Consecutive rows of a tensor, in groups. The rows after the last group count as part of it.
typedef struct {
  int64_t count;   // 0 if there are no groups
  fh_view of_row;  // INT64, of the shape of the rows, unless they are empty
} fh_groups;

// `index` has the end of each group or, with `has_sizes`, its size. It may be null. An end beyond
// the rows is a fault. The rows are the first `rank` axes of `x`.
fh_groups fh_emit_groups(fh_call *call, const fh_view *index, bool has_sizes, const fh_view *x,
                         int rank);

// `table` has a value, or a vector along the last axis of `x`, for each group. With no groups, or
// one, it may also be what fh_along_axis takes.
fh_factor fh_emit_for_each_group(fh_call *call, const fh_view *table, const fh_groups *groups,
                                 const fh_view *x);

// x * factor, in FLOAT; or `x` itself if there is none.
fh_view fh_emit_smoothed(fh_call *call, const fh_view *x, const fh_factor *factor);

// out = x * weights * rows. An integer bias is added first, and a floating one last.
void fh_emit_rescaled(fh_call *call, const fh_view *out, const fh_view *x, const fh_factor *weights,
                      const fh_factor *rows, const fh_factor *bias);
