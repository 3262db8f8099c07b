// Rotary embedding: out = x * cos + r(x) * sin, where r maps each pair (a, b) of the last axis to
// (-b, a).
#pragma once

#include "plan/call.h"

// Which elements pair up; the values of `mode`.
typedef enum {
  FH_PAIR_HALVES,
  FH_PAIR_NEIGHBOURS,
  FH_PAIR_QUARTERS,             // the halves of each half
  FH_PAIR_NEIGHBOURS_AS_HALVES  // neighbours in x, which the others hold as halves
} fh_pairing;

// The first (0) or second (1) member of every pair, of halves or of neighbours.
fh_view fh_pair_members(const fh_view *view, fh_pairing pairing, int member);

// Checks the shapes. `cos` and `sin` broadcast to `x`, which `out` may be.
void fh_emit_rotation(fh_call *call, fh_pairing pairing, const fh_view *x, const fh_view *cos,
                      const fh_view *sin, const fh_view *out);
