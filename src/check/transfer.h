// The rules for copies and fills.
#pragma once

#include "check/use.h"

void fh_check_transfer(fh_job *job);
