// The backend and its devices, as the start of the runtime found them.
//
// Each of the runtime's files uses only those that are named before it here; a test enforces it.
//   runtime, observer, object, backend   what all the others share
//   ranges, operands                     the table of memory, and translation through it
//   context, stream, marker, wait        where work goes, and the host's waits for it
//   graph, capture, submit               the one path to a device, or into a graph
//   memory, event, callback              what is built on waiting and submitting
//   init                                 starting, ending, and holding every lock across a fork
//   launch, api/*                        the ways in: phase 2, and the public calls
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_rt.h"
#include "base/settings.h"
#include "device/device.h"
#include "device/failure.h"

// Programs name a device by its id, an index into `visible`. Everything else holds the backend's
// own number for it, which no setting changes.
typedef struct fh_runtime_state {
  const fh_backend *backend;
  int visible_count;
  int visible[FH_MAX_DEVICES];
  size_t capacity[FH_MAX_DEVICES];  // bytes of memory, by the backend's number
  size_t host_capacity;
  unsigned forks;  // between the first process and this one
} fh_runtime_state;

extern fh_runtime_state fh_runtime;

// The device with this id; `name` is the argument that gave it.
aclError fh_device_with_id(int64_t id, const char *name, int *device);

// -1 if it is not visible.
static inline int32_t fh_id_of_device(int device) {
  for (int id = 0; id < fh_runtime.visible_count; id++) {
    if (fh_runtime.visible[id] == device) return id;
  }
  return -1;
}
