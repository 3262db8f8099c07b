// What devices have prepared, kept by signature: a step's primitive and parameters, and its
// operands' dtypes, shapes and strides. The least recently made gives way when the cache is full.
#pragma once

#include "device/device.h"

// Gives the caller a reference. A failure is the device's, and is not kept.
fh_status fh_find_prepared(const fh_backend *backend, const fh_step *step, fh_counted **prepared);
