#include "runtime/init.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/host.h"
#include "runtime/backend.h"
#include "runtime/callback.h"
#include "runtime/context.h"
#include "runtime/event.h"
#include "runtime/ranges.h"
#include "runtime/runtime.h"
#include "runtime/stream.h"
#include "runtime/wait.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool ready;
static bool finalized;  // calls still work, but the next aclInit reads the settings again
static bool has_read_settings;
static uint64_t init_count;

static void before_fork(void) {
  pthread_mutex_lock(&lock);
  fh_contexts_lock();
  fh_mailboxes_lock();
  fh_events_lock();
  fh_streams_lock();
  fh_ranges_lock();
  if (fh_runtime.backend->before_fork) fh_runtime.backend->before_fork();
}

static void after_fork(void) {
  if (fh_runtime.backend->after_fork) fh_runtime.backend->after_fork();
  fh_ranges_unlock();
  fh_streams_unlock();
  fh_events_unlock();
  fh_mailboxes_unlock();
  fh_contexts_unlock();
  pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void) {
  fh_runtime.forks++;
  fh_streams_forget();
  fh_mailboxes_forget();
  after_fork();
}

static aclError choose_devices(const fh_backend *backend, int count) {
  const fh_settings *settings = fh_current_settings();
  bool all_visible = settings->visible.count == FH_UNSET;
  if (count > FH_MAX_DEVICES) count = FH_MAX_DEVICES;
  fh_runtime.visible_count = all_visible ? count : settings->visible.count;
  aclError status = ACL_SUCCESS;
  fh_runtime.host_capacity = fh_usable_memory();
  for (int id = 0; id < fh_runtime.visible_count; id++) {
    int device = all_visible ? id : settings->visible.ids[id];
    if (device >= count) {
      return fh_reject(ACL_ERROR_RT_INVALID_DEVICEID,
                       "ASCEND_RT_VISIBLE_DEVICES names device %d; wanted 0 to %d", device,
                       count - 1);
    }
    fh_runtime.visible[id] = device;
    fh_runtime.capacity[device] = (size_t)settings->device_memory;
    if (settings->device_memory == FH_UNSET)
      if ((status = backend->memory_size(device, &fh_runtime.capacity[device]))) return status;
  }
  return ACL_SUCCESS;
}

static aclError start(void) {
  const fh_backend *backend = NULL;
  int count = 0;
  ready = false;
  if (has_read_settings) fh_expire_settings();
  has_read_settings = true;
  aclError status = fh_load_settings(fh_current_call());
  if (status) return status;
  if ((status = fh_load_backend(&backend))) return status;
  if (fh_runtime.backend && backend != fh_runtime.backend) {
    return fh_reject(ACL_ERROR_INVALID_PARAM,
                     "FOOTHILL_DEVICE is %s, but this process has already used %s", backend->name,
                     fh_runtime.backend->name);
  }
  if ((status = backend->open(&count))) return status;
  if ((status = choose_devices(backend, count))) return status;
  if (!fh_runtime.backend) {
    fh_runtime.backend = backend;
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
  }
  finalized = false;
  ready = true;
  return ACL_SUCCESS;
}

aclError fh_begin(const char *call) {
  fh_set_call(call);
  if (atomic_load_explicit(&ready, memory_order_acquire)) return ACL_SUCCESS;
  pthread_mutex_lock(&lock);
  aclError status = ready ? ACL_SUCCESS : start();
  pthread_mutex_unlock(&lock);
  return status;
}

aclError fh_initialize(void) {
  pthread_mutex_lock(&lock);
  aclError status = ready && !finalized ? ACL_SUCCESS : start();
  if (status == ACL_SUCCESS) init_count++;
  pthread_mutex_unlock(&lock);
  return status;
}

// Nothing is freed: programs release memory and streams from exit hooks that run later.
aclError fh_finalize(bool all_references, uint64_t *remaining) {
  aclError status = fh_require_may_wait();
  if (status) return status;
  pthread_mutex_lock(&lock);
  bool running = ready && !finalized;
  init_count = all_references || init_count == 0 ? 0 : init_count - 1;
  bool last = finalized = init_count == 0;
  if (remaining) *remaining = init_count;
  pthread_mutex_unlock(&lock);
  if (!running) return fh_reject(ACL_ERROR_REPEAT_FINALIZE, "there is no aclInit left to undo");
  if (!last) return ACL_SUCCESS;
  if ((status = fh_drain(FH_ALL_DEVICES))) return status;
  fh_runtime.backend->close();
  fh_expire_settings();
  return fh_report_device_fault(FH_ALL_DEVICES);
}
