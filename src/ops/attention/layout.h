// Layouts, which spell a tensor's axes: B for the batch, N for heads, S for positions or T for
// those of all sequences end to end, D for a head's elements, and H for N and D in one.
#pragma once

#include <string.h>

#include "plan/call.h"
#include "prim/attention.h"

// `layout` is one of `known`, a list that ends with a null.
bool fh_expect_layout(fh_call *call, const char *name, const char *layout,
                      const char *const *known);

static inline bool fh_is_packed(const char *layout) { return strchr(layout, 'T'); }

// `arranged` becomes `view` as [B, N, S, D]; without a B, there is one batch.
bool fh_arrange_heads(fh_call *call, const fh_view *view, const char *layout, int64_t heads,
                      fh_view *arranged);

// The same for a tensor that must then have the shape of `like`, but for a D of `size`, if that is
// not negative.
bool fh_arrange_like(fh_call *call, const fh_view *view, const char *layout, const fh_view *like,
                     int64_t size, fh_view *arranged);

// Of arranged views.
bool fh_expect_same_size(fh_call *call, const fh_view *view, const fh_view *other, int axis);

// A temporary that holds two arranged views, one after the other along `axis`.
fh_view fh_emit_joined(fh_call *call, const fh_view *front, const fh_view *back, int axis);
