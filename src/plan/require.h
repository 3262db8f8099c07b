// Faults for data that an operator cannot accept, other than bad indices.
#pragma once

#include "plan/call.h"

// Faults unless every element of `flags`, an INT32 temporary, is 0. The message is `complaint`, a
// literal, and then the row-major position of the first that is not.
void fh_emit_require(fh_call *call, const fh_view *flags, const char *complaint);
