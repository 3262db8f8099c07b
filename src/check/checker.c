// Switching the checker on as the library loads, its hooks, and its verdict at exit.
//
// Each of the checker's files uses only those that are named before it here; a test enforces it.
//   finding, options, journal, table, modules, python, stack, symbols, report   reports
//   region, written, labels, order, history, pages, allocation   what is known of the program
//   guard, host_access, faults                                   the host's loads and stores
//   contexts, tensors, memory, handles, failures                 the rules for calls, and lives
//   use, nan, overlap, dtypes, uploads, transfer, launch, ranks, work   the rules for work
//   checker                                                      the hooks
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check/contexts.h"
#include "check/failures.h"
#include "check/guard.h"
#include "check/handles.h"
#include "check/memory.h"
#include "check/ranks.h"
#include "check/report.h"
#include "check/tensors.h"
#include "check/uploads.h"
#include "check/work.h"
#include "plan/observer.h"
#include "runtime/runtime.h"

enum { LEAST_WORKSPACE = 512 };

static bool is_on;

static void remarked(const fh_operator *op, fh_remark_kind kind, const char *message) {
  static const fh_finding findings[] = {
      [FH_REMARK_CHIP_REFUSES] = {FH_WRONG_CHIP, FH_ERROR,
                                  .fix = "use a dtype or an operator that this chip has"},
      [FH_REMARK_CHIP_DOUBTFUL] = {FH_WRONG_CHIP, FH_WARNING, .fix = "try this call on the chip"},
      [FH_REMARK_CHIP_UNKNOWN] = {FH_WRONG_CHIP, FH_WARNING, .is_once_per_call = true,
                                  .fix = "try this operator on the chip"},
      [FH_REMARK_DISPUTED] = {FH_DISPUTED, FH_NOTE, .is_once_per_call = true},
      [FH_REMARK_OUTPUT_OVERLAP] = {FH_OVERLAP, FH_ERROR,
                                    .fix = "give each element of the output a place of its own"},
  };
  fh_finding finding = findings[kind];
  finding.call = op->name;
  fh_check_lock();
  finding.stack = fh_stack_here();
  fh_report_finding(&finding, "%s", message);
  fh_check_unlock();
}

// What an NPU asks for cannot be known, so every launch that does anything needs a workspace.
static uint64_t planned(const fh_operator *op, const fh_plan *plan) {
  if (fh_current_settings()->lstm_gates == FH_UNSET && strstr(op->name, "LstmCell")) {
    remarked(op, FH_REMARK_DISPUTED,
             "the gates are read as i, g, f, o, as the API page says, but torch_npu passes "
             "i, f, g, o; set FOOTHILL_LSTM_GATES to igfo or ifgo to choose");
  }
  return plan->steps ? LEAST_WORKSPACE + plan->scratch_bytes : 0;
}

static aclError allocating(fh_range *range) {
  fh_check_lock();
  const aclError status = fh_memory_allocating(range);
  fh_check_unlock();
  return status;
}

static void freeing(fh_range *range) {
  fh_check_lock();
  fh_memory_freeing(range);
  fh_check_unlock();
}

static void released(fh_range *range) {
  fh_check_lock();
  fh_memory_released(range);
  fh_check_unlock();
}

static void mapped(fh_range *range, const fh_mapping *mapping) {
  fh_check_lock();
  fh_memory_mapped(range, mapping);
  fh_check_unlock();
}

static void unmapping(fh_range *range, const fh_mapping *mapping) {
  fh_check_lock();
  fh_memory_unmapping(range, mapping);
  fh_check_unlock();
}

static void device_set(int device) {
  fh_check_lock();
  fh_device_was_set(device);
  const bool is_client = fh_stack_here()->is_clients;
  fh_check_unlock();
  if (is_client) fh_watch_tensors();
}

static void device_reset(int device) {
  fh_check_lock();
  fh_device_was_reset(device);
  fh_check_unlock();
}

static void peer_enabled(int device, int peer) {
  fh_check_lock();
  fh_peer_was_enabled(device, peer);
  fh_check_unlock();
}

static void report_capture(const char *message, const char *fix) {
  fh_report_finding(&(fh_finding){FH_BAD_CAPTURE, FH_ERROR, fh_current_call(),
                                  .stack = fh_stack_here(), .fix = fix},
                    "%s", message);
}

// Programs that run on NPUs have met these codes, but no source says that they always would.
static void report_doubt(fh_finding_kind kind, const char *message, const char *fix) {
  const fh_stack *stack = fh_stack_here();
  if (stack->is_clients) return;
  fh_report_finding(&(fh_finding){kind, FH_WARNING, fh_current_call(), .stack = stack, .fix = fix},
                    "%s", message);
}

static void misused(fh_misuse misuse, const void *subject) {
  fh_check_lock();
  switch (misuse) {
    case FH_MISUSE_NO_DEVICE:
      fh_report_no_device(fh_current_call(), fh_stack_here());
      break;
    case FH_MISUSE_NO_CONTEXT:
      report_doubt(FH_NO_DEVICE,
                   "this thread has no current device, which may be error 107002 on an NPU",
                   "call aclrtSetDevice or aclrtSetCurrentContext first");
      break;
    case FH_MISUSE_SECOND_INIT:
      report_doubt(FH_WRONG_CONTEXT,
                   "the process has called it already, which is error 100002 on an NPU",
                   "call it once, or accept ACL_ERROR_REPEAT_INITIALIZE");
      break;
    case FH_MISUSE_UNKNOWN_ADDRESS:
      fh_memory_bad_free(subject);
      break;
    case FH_MISUSE_WAIT_IN_CAPTURE:
      report_capture("this call waits, but work that is being captured does not run",
                     "make the call outside the capture, or use its asynchronous form");
      break;
    case FH_MISUSE_EVENT_FROM_OUTSIDE:
      report_capture("a graph cannot wait for an event that was recorded outside its capture",
                     "wait for the event before the capture begins, and before each replay");
      break;
  }
  fh_check_unlock();
}

static void disown(fh_allocation *allocation) { allocation->is_inherited = true; }

// The parent's queued work, memory and handles are the parent's affair.
static void after_fork_in_child(void) {
  fh_reports_after_fork();
  fh_forget_handles();
  fh_forget_failures();
  fh_forget_uploads();
  fh_visit_allocations(disown);
  fh_host_learn_everything();
  fh_guards_refresh();
  fh_check_unlock();
}

// Descriptors can be made before aclInit, so this cannot wait for it. A bad setting is left for
// aclInit to report.
__attribute__((constructor(101))) static void start(void) {
  static const fh_plan_observer plan_observer = {remarked, planned};
  static const fh_observer_hooks hooks = {
      .submitting = fh_work_submitting,
      .synchronized = fh_work_synchronized,
      .capturing = fh_work_capturing,
      .allocating = allocating,
      .freeing = freeing,
      .released = released,
      .mapped = mapped,
      .unmapping = unmapping,
      .device_set = device_set,
      .device_reset = device_reset,
      .peer_enabled = peer_enabled,
      .misused = misused,
  };
  if (!getenv("FOOTHILL_CHECK") || fh_load_settings("FOOTHILL_CHECK") != ACL_SUCCESS) return;
  fh_expire_settings();
  is_on = fh_current_settings()->check;
  if (!is_on) return;
  if (fh_current_settings()->device != FH_DEVICE_CPU) {
    fh_check_give_up("the checker runs only on the cpu device; unset FOOTHILL_DEVICE");
  }
  fh_reports_start();
  pthread_atfork(fh_check_lock, fh_check_unlock, after_fork_in_child);
  fh_observe_failures(&fh_check_failure_observer);
  fh_observe_handles(&fh_check_handle_observer);
  fh_observe_plans(&plan_observer);
  fh_observe_hccl(&fh_check_hccl_observer);
  fh_observer = hooks;
}

static void conclude(int status, void *unused) {
  (void)unused;
  if (!fh_runtime.backend && !fh_any_handle_was_made()) return;  // it only links to the library
  fflush(NULL);
  fh_check_lock();
  fh_report_all_failures();
  fh_report_leaks();
  const bool has_passed = fh_reports_conclude();
  fh_check_unlock();
  if (!has_passed && (status & 0xFF) == 0) _exit(EXIT_FAILURE);
}

// Registered this late, the verdict follows every library's destructors, which may still free
// things.
__attribute__((destructor)) static void stop(void) {
  if (is_on) on_exit(conclude, NULL);
}
