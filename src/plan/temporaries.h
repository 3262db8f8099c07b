#pragma once

#include "prim/plan.h"

// Sets each temporary's offset, and the plan's scratch_bytes. Those that are never in use together
// may share memory.
void fh_pack_temporaries(fh_plan *plan);
