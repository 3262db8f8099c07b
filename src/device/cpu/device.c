#include "device/device.h"

#include "base/host.h"
#include "base/settings.h"
#include "device/cpu/memory.h"
#include "device/cpu/pool.h"
#include "device/cpu/queue.h"
#include "device/cpu/run.h"
#include "device/cpu/slots.h"

static aclError open_devices(int *device_count) {
  int wanted = fh_current_settings()->device_count;
  *device_count = wanted == FH_UNSET ? fh_local_ranks() : wanted;
  return ACL_SUCCESS;
}

const fh_backend fh_cpu_backend = {
    .name = "cpu",
    .reads_host_memory = true,
    .supports = fh_cpu_supports,
    .prepare = fh_cpu_prepare,
    .open = open_devices,
    .close = fh_pool_stop,
    .memory_size = fh_cpu_memory_size,
    .before_fork = fh_slots_lock,
    .after_fork = fh_slots_unlock,

    .allocate = fh_cpu_allocate,
    .release = fh_cpu_release,
    .allocate_host = fh_cpu_allocate,
    .release_host = fh_cpu_release,

    .granularity = 2 << 20,
    .reserve = fh_cpu_reserve,
    .unreserve = fh_cpu_unreserve,
    .create_physical = fh_cpu_create_physical,
    .destroy_physical = fh_cpu_destroy_physical,
    .map = fh_cpu_map_physical,
    .unmap = fh_cpu_unmap_physical,

    .create_queue = fh_cpu_create_queue,
    .destroy_queue = fh_cpu_destroy_queue,
    .submit = fh_cpu_submit,
    .wait_queue = fh_cpu_wait_queue,
    .take_fault = fh_cpu_take_fault,
    .transfer = fh_cpu_transfer,

    .create_signal = fh_cpu_create_signal,
    .destroy_signal = fh_cpu_destroy_signal,
    .wait_signal = fh_cpu_wait_signal,
    .elapsed = fh_cpu_elapsed,
};
