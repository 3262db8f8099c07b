// Calls that were refused for a mistake of the program's, and that it went on from. A program that
// asks aclGetRecentErrMsg why is taken to have noticed.
#pragma once

#include "base/status_observer.h"

extern const fh_failure_observer fh_check_failure_observer;

// Of this thread, which is going on to other work; or of all, at exit.
void fh_report_own_failure(void);
void fh_report_all_failures(void);

void fh_forget_failures(void);
