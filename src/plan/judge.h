// Whether the named chip accepts a call.
#pragma once

#include "plan/call.h"

// Holds a planned call to its operator's rules: refuses it, or remarks on what is in doubt.
void fh_judge_on_chip(fh_call *call);
