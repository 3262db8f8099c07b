// What a kind of device implements. The runtime has checked every argument before it calls an
// entry, and an entry that fails sets the error text. `device` is the backend's own number for a
// device.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "acl/acl_base.h"
#include "base/settings.h"
#include "device/work.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fh_queue fh_queue;

typedef struct fh_block {
  char *start;
  size_t bytes;  // what may be touched: the bytes asked for, then slack
} fh_block;

// Deadlines are nanoseconds of CLOCK_MONOTONIC.
#define FH_POLL INT64_C(0)
#define FH_FOREVER INT64_MAX

typedef enum {
  FH_DECLINES,  // the step is lowered to simpler ones, if its primitive has a lowering
  FH_STAGES,    // the same; or else it runs on the CPU, in copies of its operands
  FH_RUNS,
  FH_PREPARES,  // it runs, given what `prepare` makes of it
} fh_support;

typedef struct fh_backend {
  const char *name;
  bool reads_host_memory;  // so pointers that the runtime did not allocate can be operands

  // These see only a step's signature: no slot, offset or address. What `prepare` makes is kept for
  // the later steps that have the same one, on any thread and any device of the backend.
  fh_support (*supports)(const fh_step *step);
  aclError (*prepare)(const fh_step *step, fh_counted **prepared);

  // Called by each aclInit that reads the settings.
  aclError (*open)(int *device_count);
  void (*close)(
      void);  // stops helper threads, at aclFinalize; everything must still work afterwards
  aclError (*memory_size)(int device, size_t *bytes);
  aclError (*available_memory)(int device, size_t *bytes);  // null if no other process takes any
  // Null where there is nothing to do. `after_fork` runs in both processes.
  void (*before_fork)(void);
  void (*after_fork)(void);

  aclError (*allocate)(int device, size_t bytes, fh_block *block);
  void (*release)(int device, fh_block block);
  aclError (*allocate_host)(int device, size_t bytes, fh_block *block);
  void (*release_host)(int device, fh_block block);
  // Null where the device needs no preparation.
  aclError (*pin)(fh_block block);
  void (*unpin)(fh_block block);
  bool (*can_access_peer)(int device, int peer);
  aclError (*enable_peer)(int device, int peer);

  // Virtual memory, in multiples of `granularity`. A backend without it sets that to 0.
  size_t granularity;
  aclError (*reserve)(size_t bytes, size_t alignment, char **start);
  void (*unreserve)(char *start, size_t bytes);
  aclError (*create_physical)(int device, size_t bytes, void **physical);
  void (*destroy_physical)(void *physical, size_t bytes);
  aclError (*map)(char *start, size_t bytes, void *physical, size_t offset);
  void (*unmap)(char *start, size_t bytes);

  // A queue runs work in order. Calls of `submit` on one queue never overlap; the other entries
  // may be called at any time. `work` dies when `submit` returns: see fh_work_keep.
  aclError (*create_queue)(int device, fh_queue **queue);
  void (*destroy_queue)(fh_queue *queue);  // which has been drained
  aclError (*submit)(fh_queue *queue, const fh_work *work);
  // Returns ACL_ERROR_RT_WAIT_TIMEOUT, and sets no text, if the deadline passes first.
  aclError (*wait_queue)(fh_queue *queue, int64_t deadline);
  // Removes the queue's first fault, if the work that raised it has a sequence of at most `up_to`.
  bool (*take_fault)(fh_queue *queue, uint64_t up_to, fh_fault_report *report);

  // Runs a copy or a fill at once, outside any queue.
  aclError (*transfer)(int device, const fh_work *work);

  // A signal is recorded once, before anything waits for it.
  aclError (*create_signal)(int device, fh_signal **signal);
  void (*destroy_signal)(fh_signal *signal);
  aclError (*wait_signal)(fh_signal *signal, int64_t deadline);  // times out as wait_queue does
  aclError (*elapsed)(fh_signal *start, fh_signal *end, float *milliseconds);
} fh_backend;

extern const fh_backend fh_cpu_backend;

// The library exports none of its internals, so it hands a module those that have state.
typedef struct fh_services {
  __attribute__((format(printf, 2, 3))) aclError (*reject)(aclError code, const char *format, ...);
  const char *(*error_text)(void);
  const fh_settings *(*settings)(void);
  int64_t (*now)(void);
  fh_work *(*keep_work)(const fh_work *work);
  void (*drop_work)(fh_work *kept);
  void (*call_host_function)(void (*function)(void *), void *argument);
  fh_text (*slot_name)(const fh_slot *slot);
  fh_text (*fault_text)(const fh_plan *plan, const fh_fault *fault);
  aclError (*run_on_cpu)(const fh_plan *plan, const fh_step *step, char *const *bases,
                         fh_fault *fault);
  void (*stop_cpu_threads)(void);
} fh_services;

extern const fh_services fh_module_services;

// The one symbol that a device module exports, as `foothill_backend`.
typedef const fh_backend *fh_backend_entry(const fh_services *services);

#ifdef __cplusplus
}
#endif
