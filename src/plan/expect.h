// The checks that many operators share. Each refuses the call, naming the argument, and returns
// false; each also returns false if the call has already failed.
#pragma once

#include "plan/call.h"

bool fh_expect_dtype(fh_call *call, const fh_view *view, fh_dtype dtype);
bool fh_expect_same_dtype(fh_call *call, const fh_view *view, const fh_view *other);

// A result of dtype `result` can be stored in `out`, by PyTorch's rule.
bool fh_expect_can_hold(fh_call *call, const fh_view *out, fh_dtype result);

bool fh_expect_shape(fh_call *call, const fh_view *view, int rank, const int64_t *shape);

// The shapes are equal but for size-1 axes, which clients add and drop freely on outputs.
// `shaped` becomes the view under exactly `shape`.
bool fh_expect_shape_loosely(fh_call *call, const fh_view *view, int rank, const int64_t *shape,
                             fh_view *shaped);

// `broadcast` becomes the view repeated to `shape`.
bool fh_expect_broadcast(fh_call *call, const fh_view *view, int rank, const int64_t *shape,
                         fh_view *broadcast);

// Broadcasting can make more elements than a view may have.
bool fh_expect_countable(fh_call *call, const fh_view *view);

// `*axis` becomes `value` counted from the front. Rank 0 counts as rank 1, as in PyTorch.
bool fh_expect_axis(fh_call *call, const char *name, int64_t value, int rank, int *axis);

bool fh_expect_range(fh_call *call, const char *name, int64_t value, int64_t low, int64_t high);
