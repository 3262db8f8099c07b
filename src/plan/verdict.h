// Whether the named chip accepts a call.
#pragma once

#include "plan/call.h"

// Holds a planned call to its operator's rules: refuses it, or remarks on what is in doubt.
void fh_judge_on_chip(fh_call *call);

// The thread's verdict starts as legal, and keeps the gravest remark about the chip.
void fh_reset_verdict(void);
void fh_record_verdict(fh_remark_kind kind, const char *message);

// For a call that has failed: unless the chip refused it, nothing is known.
void fh_withdraw_verdict(void);
