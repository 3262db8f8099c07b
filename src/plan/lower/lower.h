// A lowering does a step's work with simpler primitives, for a device that declines the step. It is
// held to the primitive's whole contract, its bounds on memory included.
#pragma once

#include "plan/call.h"
#include "plan/reduce.h"

typedef void fh_lowering(fh_call *call, const fh_step *step);

#define FH_PRIMITIVE(id, name, ...) __attribute__((weak)) fh_lowering fh_lower_##name;
#include "prim/primitives.def"

// A lowering's largest temporaries have about this many elements, unless its operands have more.
enum { FH_LOWERED_TILE = 1 << 22 };
