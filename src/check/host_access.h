// The rule that the host touches only its own memory, while that is alive.
#pragma once

#include "check/allocation.h"

// Reports the host's load or store of device memory, or of freed memory, and makes a way for it.
// False if there can be none.
bool fh_host_touched(fh_allocation *allocation, char *address, const fh_stack *stack);
