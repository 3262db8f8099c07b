// The calls that phase 2 makes into the runtime.
#pragma once

#include "base/status.h"
#include "device/device.h"

typedef struct {
  const fh_plan *plan;
  void *const *addresses;  // the device address of each slot; null but for FH_SLOT_ARGUMENT
  void *workspace;         // never touched; observers check it
  uint64_t workspace_size;
  uint64_t workspace_wanted;  // what phase 1 asked for: 0 unless the checker is on
} fh_launch;

// Starts the runtime if need be, and gives the backend that launches go to.
fh_status fh_begin_launch(const char *call, const fh_backend **backend);

// Then submits one to a stream. Work that outlives this call retains the plan and copies the
// addresses. The address of a slot that a step touches is not null, unless its view is empty.
fh_status fh_launch_on_stream(const fh_launch *launch, aclrtStream stream);
