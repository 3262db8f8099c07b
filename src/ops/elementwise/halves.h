// The two halves of a gated unit's input.
#pragma once

#include "plan/call.h"

typedef struct {
  fh_view gate, value;
} fh_halves;

// Cuts `x` in two along `dim`, whose size must be even.
bool fh_expect_halves(fh_call *call, const fh_view *x, int64_t dim, bool gate_is_first,
                      fh_halves *halves);

// Halves of the same shape, from the even and the odd elements of `x` in row-major order.
bool fh_expect_alternate_halves(fh_call *call, const fh_view *x, int64_t dim, fh_halves *halves);
