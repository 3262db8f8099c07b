// Dropout masks, for operators that draw their own.
#pragma once

#include "ops/random/source.h"

// Fills the UINT8 `mask` with bits, each of which is 0 with probability `prob`.
void fh_emit_dropout_mask(fh_call *call, double prob, fh_random_source source, const fh_view *mask);
