// Running a plan on the CPU.
#pragma once

#include "base/status.h"
#include "device/device.h"

fh_support fh_cpu_supports(const fh_step *step);
aclError fh_cpu_prepare(const fh_step *step, fh_counted **prepared);

// Memory for temporaries, which a queue keeps from one launch to the next. Release `block` with
// free().
typedef struct {
  char *block;
  int64_t bytes;
} fh_arena;

// Runs the steps in order on the calling thread and the pool, stopping at the first fault.
// `bases` holds a host-usable base for each argument slot; the other entries are overwritten.
// An error means that nothing ran; a fault is a success with `fault->kind` set.
fh_status fh_cpu_run_plan(const fh_plan *plan, char **bases, fh_arena *arena, fh_fault *fault);

// The same for one step, with every base given. It is prepared now, if it needs to be and is not.
fh_status fh_cpu_run_step(const fh_plan *plan, const fh_step *step, char *const *bases,
                          fh_fault *fault);
