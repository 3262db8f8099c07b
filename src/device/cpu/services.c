// What the library lends to a device module. It is here because some of it is the CPU's.
#include "device/cpu/pool.h"
#include "device/cpu/run.h"
#include "device/device.h"
#include "device/failure.h"
#include "device/latch.h"

const fh_services fh_module_services = {
    .reject = fh_reject,
    .error_text = fh_error_text,
    .settings = fh_current_settings,
    .now = fh_now,
    .keep_work = fh_work_keep,
    .drop_work = fh_work_drop,
    .call_host_function = fh_call_host_function,
    .slot_name = fh_slot_name,
    .fault_text = fh_fault_text,
    .run_on_cpu = fh_cpu_run_step,
    .stop_cpu_threads = fh_pool_stop,
};
