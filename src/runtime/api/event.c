// The calls on events.
#include "runtime/event.h"
#include "runtime/context.h"
#include "runtime/init.h"
#include "runtime/require.h"
#include "runtime/runtime.h"
#include "runtime/wait.h"

static aclError create_event(const char *call, aclrtEvent *handle, uint32_t flags) {
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_require(handle, "event"))) return status;
  (void)fh_device_for_query();  // an event has no device here, but it has on an NPU
  return fh_event_create(flags, handle);
}

aclError aclrtCreateEvent(aclrtEvent *event) { return create_event(__func__, event, 0); }

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag) {
  return create_event(__func__, event, flag);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag) {
  return create_event(__func__, event, flag);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  fh_set_call(__func__);
  return fh_event_destroy(event);
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  return fh_event_record(event, on);
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  return fh_event_reset(event, on);
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  return fh_event_await(event, on);
}

static aclError synchronize_event(const char *call, aclrtEvent event, int32_t timeout) {
  fh_marker *marker = NULL;
  int64_t deadline = 0;
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_deadline(timeout, &deadline))) return status;
  if ((status = fh_require_may_wait())) return status;
  if ((status = fh_event_marker(event, "event", &marker))) return status;
  if (!marker) return ACL_SUCCESS;
  status = fh_wait_for_marker(marker, deadline);
  if (status == ACL_SUCCESS) status = fh_report_fault(marker->stream, marker->sequence);
  fh_release(&marker->counted);
  if (status != ACL_ERROR_RT_WAIT_TIMEOUT) return status;
  return fh_reject(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "event was not reached within timeout, %d ms",
                   timeout);
}

aclError aclrtSynchronizeEvent(aclrtEvent event) { return synchronize_event(__func__, event, -1); }

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
  return synchronize_event(__func__, event, timeout);
}

typedef enum { NOT_RECORDED, PENDING, REACHED } event_progress;

static aclError query_event(const char *call, aclrtEvent event, const void *status,
                            event_progress *progress) {
  fh_marker *marker = NULL;
  aclError error = fh_begin(call);
  if (error) return error;
  if ((error = fh_require(status, "status"))) return error;
  if ((error = fh_event_marker(event, "event", &marker))) return error;
  if (!marker) return ACL_SUCCESS;
  aclError waited = fh_wait_for_marker(marker, FH_POLL);
  fh_release(&marker->counted);
  *progress = waited == ACL_SUCCESS ? REACHED : PENDING;
  return waited == ACL_ERROR_RT_WAIT_TIMEOUT ? ACL_SUCCESS : waited;
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus *status) {
  event_progress progress = NOT_RECORDED;
  aclError error = query_event(__func__, event, status, &progress);
  if (error) return error;
  *status = progress == PENDING ? ACL_EVENT_STATUS_NOT_READY : ACL_EVENT_STATUS_COMPLETE;
  return ACL_SUCCESS;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) {
  event_progress progress = NOT_RECORDED;
  aclError error = query_event(__func__, event, status, &progress);
  if (error) return error;
  *status = progress == REACHED ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

aclError aclrtQueryEventWaitStatus(aclrtEvent event, aclrtEventWaitStatus *status) {
  event_progress progress = NOT_RECORDED;
  aclError error = query_event(__func__, event, status, &progress);
  if (error) return error;
  *status = progress == PENDING ? ACL_EVENT_WAIT_STATUS_NOT_READY : ACL_EVENT_WAIT_STATUS_COMPLETE;
  return ACL_SUCCESS;
}

// The caller releases `*marker`, whatever this returns.
static aclError reached_marker(aclrtEvent event, const char *name, fh_marker **marker) {
  aclError status = fh_event_marker(event, name, marker);
  if (status) return status;
  if (!*marker) {
    fh_reject(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "%s has not been recorded", name);
    return ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID;
  }
  aclError waited = fh_wait_for_marker(*marker, FH_POLL);
  if (waited != ACL_ERROR_RT_WAIT_TIMEOUT) return waited;
  return fh_reject(ACL_ERROR_RT_EVENT_NOT_COMPLETE, "%s has not been reached; synchronise it first",
                   name);
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(ms, "ms"))) return status;
  fh_marker *start = NULL, *end = NULL;
  status = reached_marker(startEvent, "startEvent", &start);
  if (status == ACL_SUCCESS) status = reached_marker(endEvent, "endEvent", &end);
  if (status == ACL_SUCCESS) status = fh_runtime.backend->elapsed(start->signal, end->signal, ms);
  fh_release((fh_counted *)start);
  fh_release((fh_counted *)end);
  return status;
}
