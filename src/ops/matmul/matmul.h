// The shape of a matrix product.
#pragma once

#include "plan/call.h"

// `a` and `b` have rank 2 or more, and batch axes that broadcast. `shaped` becomes `out` under
// exactly the shape of their product.
bool fh_expect_product(fh_call *call, const fh_view *a, const fh_view *b, const fh_view *out,
                       fh_view *shaped);
