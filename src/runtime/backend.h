// The registry of devices: the CPU is built in, and any other is a module beside this library.
#pragma once

#include "device/device.h"

// The backend that FOOTHILL_DEVICE names.
aclError fh_load_backend(const fh_backend **backend);
