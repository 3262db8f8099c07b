// What foothillGetChipVerdict says of a thread's last call.
#pragma once

#include "plan/observer.h"

// The thread's verdict starts as legal, and keeps the gravest remark about the chip.
void fh_reset_verdict(void);
void fh_record_verdict(fh_remark_kind kind, const char *message);

// For a call that has failed: unless the chip refused it, nothing is known.
void fh_withdraw_verdict(void);
