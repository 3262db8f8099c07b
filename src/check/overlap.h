// The rule that a launch's outputs overlap nothing, unless it is the very same view of an input.
#pragma once

#include "check/use.h"

void fh_check_overlaps(const fh_job *job, const fh_use **uses, size_t count);  // which it sorts
