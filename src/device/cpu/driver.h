// How the CPU runs a primitive. A file registers one by defining fh_cpu_<primitive>.
#pragma once

#include "device/device.h"

typedef struct {
  char *const *bases;    // of each slot; see fh_view_data
  void *shared_scratch;  // FH_SHARED_SCRATCH_BYTES, page-aligned
  fh_fault *fault;       // where a driver reports bad data
  aclError *status;      // and any other failure, after setting the error text
} fh_cpu_context;

typedef struct {
  // It allocates nothing, so only bad data, or another process, can make it fail.
  void (*run)(const fh_step *step, const fh_cpu_context *context);
  bool (*declines)(const fh_step *step);                            // null if it takes every step
  aclError (*prepare)(const fh_step *step, fh_counted **prepared);  // null if it needs nothing
} fh_cpu_driver;

#define FH_PRIMITIVE(id, name, ...) extern const fh_cpu_driver fh_cpu_##name __attribute__((weak));
#include "prim/primitives.def"
