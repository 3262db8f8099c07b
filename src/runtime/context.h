// Each thread's device and context, and the system options.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"

// A thread that has set no device has no context, and uses the first device.
aclrtContext fh_current_context(void);
aclError fh_require_context(void);
int fh_current_device(void);
// As fh_current_device, for a call that real hardware would refuse on such a thread.
int fh_device_for_work(void);
// And for a call that it may refuse.
int fh_device_for_query(void);

// Each of these makes a context current: the device's default, a new one, or the one given.
aclError fh_set_device(int device);
aclError fh_context_create(int device, aclrtContext *handle);
aclError fh_context_make_current(aclrtContext handle);

bool fh_default_context_exists(int device);

aclError fh_context_destroy(aclrtContext handle);

enum { FH_OPTION_COUNT = ACL_OPT_STRONG_CONSISTENCY + 1 };
typedef enum fh_option_scope { FH_PROCESS_OPTION, FH_CONTEXT_OPTION } fh_option_scope;

// The current context's option is the process's until it is set, and that is 0 until it is set.
aclError fh_set_option(fh_option_scope scope, aclSysParamOpt option, int64_t value);
aclError fh_get_option(fh_option_scope scope, aclSysParamOpt option, int64_t *value);

// Held across a fork.
void fh_contexts_lock(void);
void fh_contexts_unlock(void);
