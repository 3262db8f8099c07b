// Ordinary host memory that changes before its asynchronous upload has been waited for. It cannot
// be protected as pinned memory is, so its bytes are compared at the wait.
#pragma once

#include "check/use.h"

// For each copy or fill, before it runs.
void fh_watch_upload(const fh_job *job);

// After the host has learnt that some work is over.
void fh_check_finished_uploads(void);

void fh_forget_uploads(void);
