// How the checker learns of failed calls, and of the program's interest in them.
#pragma once

#include "base/status.h"

typedef struct {
  void (*failed)(fh_status code, const char *call, const char *message);
  void (*explained)(void);
} fh_failure_observer;

// Install before other threads make calls.
void fh_observe_failures(const fh_failure_observer *observer);

// fh_error_text, for the program, which has thereby shown that it knows of the failure.
const char *fh_explain_failure(void);
