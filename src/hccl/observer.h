// How the checker learns of ranks that disagree, and gives each rank's line.
#pragma once

#include "hccl/wire.h"

typedef struct {
  // On the thread that runs a collective: sets the notice's `where` and `site`.
  void (*locate)(fh_notice *notice);
  // On any thread of the culprit, before its communicator fails.
  void (*blamed)(const fh_verdict *verdict);
} fh_hccl_observer;

// Install it before any communicator is made.
void fh_observe_hccl(const fh_hccl_observer *observer);
