#include "check/work.h"

#include <stdlib.h>

#include "check/contexts.h"
#include "check/failures.h"
#include "check/faults.h"
#include "check/guard.h"
#include "check/handles.h"
#include "check/launch.h"
#include "check/nan.h"
#include "check/ranks.h"
#include "check/transfer.h"
#include "check/uploads.h"
#include "check/use.h"
#include "device/latch.h"
#include "runtime/context.h"
#include "runtime/marker.h"
#include "runtime/runtime.h"

static const int64_t patience = 1000000000;  // nanoseconds

static _Thread_local bool had_finite_inputs;

static void starting(const fh_work *work) {
  if (work->kind == FH_WORK_HOST) fh_allow_faults();
  fh_running_work_from(work->observer_data);
  had_finite_inputs =
      work->kind == FH_WORK_LAUNCH && fh_is_checked(FH_MAKES_NAN) && fh_inputs_are_finite(work);
}

static void report_fault(const fh_work *work, const fh_fault *fault) {
  const fh_plan *plan = work->launch.plan;
  const fh_slot *slot = &plan->slots[fault->slot];
  fh_check_lock();
  fh_report_finding(
      &(fh_finding){FH_BAD_INDEX, FH_ERROR, work->call, slot->name, work->observer_data,
                    .fix = "find what wrote that value; on an NPU this is error "
                           "507035 at some later synchronisation"},
      "%s; it is %s %s", fh_fault_text(plan, fault).text, fh_dtype_name(slot->view.dtype),
      fh_shape_text(&slot->view).text);
  fh_check_unlock();
}

static void finished(const fh_work *work, const fh_fault_report *fault) {
  if (fault && fault->code == ACL_ERROR_RT_VECTOR_CORE_EXCEPTION) report_fault(work, &fault->fault);
  if (!fault && had_finite_inputs) fh_check_outputs_are_finite(work);
}

static bool has_indices(const fh_plan *plan) {
  for (int32_t i = 0; i < plan->slot_count; i++) {
    if (plan->slots[i].access & FH_PARTLY) return true;
  }
  return false;
}

// The stream is nearly always idle already. But it may be held up by a host function that waits for
// this very thread, so the wait has a limit, and is not repeated.
static bool await_data(fh_stream *stream) {
  static _Thread_local const fh_stream *held_up;
  const int64_t deadline = stream == held_up ? FH_POLL : fh_now() + patience;
  const bool is_idle = fh_runtime.backend->wait_queue(stream->queue, deadline) == ACL_SUCCESS;
  if (!is_idle || stream == held_up) held_up = is_idle ? NULL : stream;
  return is_idle;
}

static void check_stream(const fh_job *job) {
  fh_stream *stream = job->stream;
  const char *call = job->work->call;
  // For the default stream, the runtime has spoken up already.
  if (!fh_current_context() && !stream->is_default) fh_report_no_device(call, job->stack);
  fh_check_stream_is_current(call, stream, job->stack);
  const uint64_t stamp =
      stream->is_default ? fh_resets_before_last_set(stream->device) : fh_lane_of(stream)->resets;
  fh_check_use_after_reset(call, "the stream", stream->device, stamp, job->stack);
}

// Gives the job its place in a lane. Captured work has no sequence of its own.
static void enter_lane(fh_job *job) {
  if (job->route == FH_ROUTE_CAPTURE) {
    job->lane = fh_capturing_lane_of(job->stream);
    job->lane->latest++;
  } else {
    job->lane = fh_lane_of(job->stream);
    fh_lane_advance(job->lane, job->work->sequence);
  }
}

static void check_job(fh_job *job) {
  const fh_work *work = job->work;
  if (work->kind == FH_WORK_LAUNCH) fh_check_launch(job);
  if (work->kind == FH_WORK_COPY || work->kind == FH_WORK_FILL) fh_check_transfer(job);
  fh_marker *marker = (fh_marker *)work->owner;
  if (work->kind == FH_WORK_RECORD) marker->observer_data = fh_lane_snapshot(job->lane);
  if (work->kind == FH_WORK_WAIT) fh_lane_wait(job->lane, marker->observer_data);
  // Host code can tell any thread that the work before it is over, by means that cannot be seen.
  if (work->kind == FH_WORK_HOST && job->route != FH_ROUTE_CAPTURE) {
    fh_host_learn_lane(job->lane, work->sequence);
    fh_guards_refresh();
    fh_check_finished_uploads();
  }
}

bool fh_work_submitting(fh_stream *stream, fh_work *work, fh_route route, aclError refusal) {
  static const fh_witness witness = {starting, finished};
  fh_job job = {work, stream, .route = route, .will_run = refusal == ACL_SUCCESS};
  job.is_data_ready = stream && job.will_run && work->kind == FH_WORK_LAUNCH &&
                      route != FH_ROUTE_CAPTURE && has_indices(work->launch.plan) &&
                      await_data(stream);
  fh_check_lock();
  if (route != FH_ROUTE_REPLAY) work->observer_data = (void *)fh_stack_here();
  work->witness = &witness;
  job.stack = work->observer_data;
  if (stream) {
    check_stream(&job);
    enter_lane(&job);
  }
  check_job(&job);
  if (refusal == ACL_SUCCESS) fh_report_own_failure();
  fh_check_unlock();
  return job.will_run;
}

void fh_work_synchronized(fh_stream *stream, const fh_marker *marker, uint64_t sequence,
                          int64_t since) {
  (void)since;
  fh_check_lock();
  if (marker) {
    fh_host_learn(marker->observer_data);
  } else {
    fh_host_learn_lane(fh_lane_of(stream), sequence);
  }
  fh_guards_refresh();
  fh_check_finished_uploads();
  fh_check_unlock();
}

void fh_work_capturing(fh_stream *stream, fh_capture_act act, aclrtEvent event) {
  fh_check_lock();
  fh_lane *lane = fh_capturing_lane_of(stream);
  if (act == FH_CAPTURE_RECORD) {
    fh_clock **record = fh_captured_record_of(event);
    free(*record);
    *record = fh_lane_snapshot(lane);
  } else if (act == FH_CAPTURE_WAIT) {
    fh_lane_wait(lane, *fh_captured_record_of(event));
  } else {
    fh_lane_release(lane);
    fh_lane_of(stream)->capturing = NULL;
  }
  fh_check_unlock();
}
