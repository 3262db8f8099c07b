#include "runtime/wait.h"

#include "device/latch.h"
#include "prim/collective.h"
#include "runtime/observer.h"
#include "runtime/runtime.h"

aclError fh_deadline(int32_t timeout, int64_t *deadline) {
  if (timeout < -1) {
    return fh_reject(ACL_ERROR_INVALID_PARAM,
                     "timeout is %d; wanted milliseconds, or -1 to wait for ever", timeout);
  }
  *deadline = timeout == -1  ? FH_FOREVER
              : timeout == 0 ? FH_POLL
                             : fh_now() + timeout * INT64_C(1000000);
  return ACL_SUCCESS;
}

aclError fh_require_may_wait(void) {
  if (!fh_in_host_function()) return ACL_SUCCESS;
  return fh_reject(
      ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
      "this call waits for queued work, so a host function or callback cannot make it");
}

// Visits every stream of the device, and stops visiting at the first failure.
static aclError for_each_stream(int device, aclError (*visit)(fh_stream *, int64_t),
                                int64_t deadline) {
  aclError status = ACL_SUCCESS;
  for (fh_stream *stream = fh_next_stream(NULL); stream; stream = fh_next_stream(stream)) {
    if (status == ACL_SUCCESS && (device == FH_ALL_DEVICES || device == stream->device)) {
      status = visit(stream, deadline);
    }
  }
  return status;
}

static aclError wait_unobserved(fh_stream *stream, int64_t deadline) {
  return fh_runtime.backend->wait_queue(stream->queue, deadline);
}

static aclError wait_observed(fh_stream *stream, int64_t deadline) {
  if (!fh_observer.synchronized) return wait_unobserved(stream, deadline);
  uint64_t sequence = stream->submitted;
  int64_t since = fh_now();
  aclError status = wait_unobserved(stream, deadline);
  if (status) return status;
  fh_observer.synchronized(stream, NULL, sequence, since);
  return ACL_SUCCESS;
}

static aclError wait_in_time(fh_stream *stream, int64_t deadline) {
  aclError status = wait_observed(stream, deadline);
  if (status != ACL_ERROR_RT_WAIT_TIMEOUT) return status;
  return fh_reject(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
                   "stream %d still had work when timeout ran out", stream->id);
}

aclError fh_drain(int device) {
  aclError status = fh_require_may_wait();
  if (status) return status;
  return for_each_stream(device, wait_unobserved, FH_FOREVER);
}

static aclError wait_unless_communicating(fh_stream *stream, int64_t deadline) {
  return stream->communicates ? ACL_SUCCESS : wait_unobserved(stream, deadline);
}

aclError fh_drain_own_work(int device) {
  aclError status = fh_require_may_wait();
  if (status) return status;
  return for_each_stream(device, wait_unless_communicating, FH_FOREVER);
}

void fh_close_group(fh_group *group) {
  pthread_mutex_lock(&group->order);
  group->is_closed = true;
  pthread_mutex_unlock(&group->order);
  const fh_marker *latest = (fh_marker *)group->latest;
  if (latest) fh_runtime.backend->wait_signal(latest->signal, FH_FOREVER);
  fh_release(group->latest);
}

aclError fh_report_fault(fh_stream *stream, uint64_t sequence) {
  fh_fault_report report;
  if (!fh_runtime.backend->take_fault(stream->queue, sequence, &report)) return ACL_SUCCESS;
  return fh_reject(report.code, "%s failed on stream %d: %s", report.operator_name, stream->id,
                   report.text.text);
}

static aclError report_any_fault(fh_stream *stream, int64_t deadline) {
  (void)deadline;
  return fh_report_fault(stream, UINT64_MAX);
}

aclError fh_report_device_fault(int device) {
  return for_each_stream(device, report_any_fault, FH_POLL);
}

aclError fh_synchronize_stream(fh_stream *stream, int64_t deadline) {
  aclError status = fh_require_may_wait();
  if (status) return status;
  if ((status = wait_in_time(stream, deadline))) return status;
  return fh_report_fault(stream, UINT64_MAX);
}

aclError fh_synchronize_device(int device, int64_t deadline) {
  aclError status = fh_require_may_wait();
  if (status) return status;
  if ((status = for_each_stream(device, wait_in_time, deadline))) return status;
  return fh_report_device_fault(device);
}

aclError fh_poll_stream(fh_stream *stream) { return wait_observed(stream, FH_POLL); }

aclError fh_wait_for_marker(fh_marker *marker, int64_t deadline) {
  int64_t since = fh_observer.synchronized ? fh_now() : 0;
  aclError status = fh_runtime.backend->wait_signal(marker->signal, deadline);
  if (status) return status;
  if (fh_observer.synchronized) {
    fh_observer.synchronized(marker->stream, marker, marker->sequence, since);
  }
  return ACL_SUCCESS;
}
