// The rules for an operator's launch, worked out from what its steps read and write.
#pragma once

#include "check/use.h"

void fh_check_launch(fh_job *job);
