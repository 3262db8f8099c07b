// int_gemm: prim/gemm.h's product, with its operands and parameters, for an `a` and a `b` that are
// both present and INT8. There is no reduce axis.
//
// The sum is INT32, and wraps. An INT32 addend is added to it before anything else, whatever beta.
// An INT32 `out` takes that sum; it goes with an alpha of 1, no scales and no other addend.
#pragma once

#include "prim/gemm.h"
