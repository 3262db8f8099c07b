// Starting and ending the runtime, and carrying it across a fork.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"

// What most public calls start with: names the call for error messages, and starts the runtime if
// aclInit has not.
aclError fh_begin(const char *call);

// These count references. The first after an end reads the settings again, and the last to go waits
// for all work and closes the backend. `remaining` may be null.
aclError fh_initialize(void);
aclError fh_finalize(bool all_references, uint64_t *remaining);
