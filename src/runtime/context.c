#include "runtime/context.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "runtime/object.h"
#include "runtime/observer.h"
#include "runtime/runtime.h"

// They are only remembered: results are deterministic whatever they say.
typedef struct options {
  int64_t value[FH_OPTION_COUNT];
  bool is_set[FH_OPTION_COUNT];
} options;

typedef struct context_state {
  int device;
  options options;
} context_state;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static options process_options;
static aclrtContext default_contexts[FH_MAX_DEVICES];

static _Thread_local struct {
  aclrtContext context;
  int device;
} current;

void fh_contexts_lock(void) { pthread_mutex_lock(&lock); }
void fh_contexts_unlock(void) { pthread_mutex_unlock(&lock); }

// A later aclInit may have hidden the thread's device.
aclrtContext fh_current_context(void) {
  return fh_id_of_device(current.device) >= 0 ? current.context : NULL;
}

int fh_current_device(void) {
  return fh_current_context() ? current.device : fh_runtime.visible[0];
}

int fh_device_for_work(void) {
  if (fh_observer.misused && !fh_current_context()) fh_observer.misused(FH_MISUSE_NO_DEVICE, NULL);
  return fh_current_device();
}

int fh_device_for_query(void) {
  if (!fh_current_context()) fh_note_misuse(FH_MISUSE_NO_CONTEXT, NULL);
  return fh_current_device();
}

aclError fh_require_context(void) {
  if (fh_current_context()) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_CONTEXT_NULL,
                   "this thread has no device; call aclrtSetDevice first");
}

static aclError create_context(int device, aclrtContext *handle) {
  context_state *context = fh_malloc(sizeof *context);
  if (!context) return fh_out_of_host_memory();
  *context = (context_state){.device = device};
  aclError status = fh_object_publish(FH_HANDLE_CONTEXT, context, handle);
  if (status != ACL_SUCCESS) free(context);
  return status;
}

static void set_device(aclrtContext context, int device) {
  current.context = context;
  current.device = device;
  if (fh_observer.device_set) fh_observer.device_set(device);
}

aclError fh_set_device(int device) {
  fh_contexts_lock();
  aclrtContext *slot = &default_contexts[device];
  aclError status = *slot ? ACL_SUCCESS : create_context(device, slot);
  aclrtContext context = *slot;
  fh_contexts_unlock();
  if (status == ACL_SUCCESS) set_device(context, device);
  return status;
}

bool fh_default_context_exists(int device) {
  fh_contexts_lock();
  const bool exists = default_contexts[device];
  fh_contexts_unlock();
  return exists;
}

aclError fh_context_create(int device, aclrtContext *handle) {
  aclError status = create_context(device, handle);
  if (status == ACL_SUCCESS) set_device(*handle, device);
  return status;
}

static aclError destroy_context(aclrtContext handle) {
  context_state *context = fh_object_find(FH_HANDLE_CONTEXT, handle, "context");
  if (!context) return ACL_ERROR_RT_INVALID_HANDLE;
  if (handle == default_contexts[context->device]) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                     "context is a device's default; wanted one from aclrtCreateContext");
  }
  free(fh_object_withdraw(FH_HANDLE_CONTEXT, handle, "context"));
  if (current.context == handle) current.context = NULL;
  return ACL_SUCCESS;
}

aclError fh_context_destroy(aclrtContext handle) {
  fh_contexts_lock();
  aclError status = destroy_context(handle);
  fh_contexts_unlock();
  return status;
}

aclError fh_context_make_current(aclrtContext handle) {
  const context_state *found = fh_object_find(FH_HANDLE_CONTEXT, handle, "context");
  if (!found) return ACL_ERROR_RT_INVALID_HANDLE;
  current.context = handle;
  current.device = found->device;
  return ACL_SUCCESS;
}

// On success the options are locked.
static aclError lock_options(fh_option_scope scope, options **found) {
  bool of_context = scope == FH_CONTEXT_OPTION;
  aclError status = of_context ? fh_require_context() : ACL_SUCCESS;
  if (status) return status;
  fh_contexts_lock();
  if (!of_context) return ACL_SUCCESS;
  context_state *context =
      fh_object_find(FH_HANDLE_CONTEXT, current.context, "the current context");
  if (!context) {
    fh_contexts_unlock();
    return ACL_ERROR_RT_INVALID_HANDLE;
  }
  *found = &context->options;
  return ACL_SUCCESS;
}

aclError fh_set_option(fh_option_scope scope, aclSysParamOpt option, int64_t value) {
  options *found = &process_options;
  aclError status = lock_options(scope, &found);
  if (status) return status;
  found->value[option] = value;
  found->is_set[option] = true;
  fh_contexts_unlock();
  return ACL_SUCCESS;
}

aclError fh_get_option(fh_option_scope scope, aclSysParamOpt option, int64_t *value) {
  options *found = &process_options;
  aclError status = lock_options(scope, &found);
  if (status) return status;
  *value = (found->is_set[option] ? found : &process_options)->value[option];
  fh_contexts_unlock();
  return ACL_SUCCESS;
}
