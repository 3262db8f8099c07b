#include "runtime/event.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "device/failure.h"
#include "runtime/capture.h"
#include "runtime/object.h"
#include "runtime/observer.h"
#include "runtime/submit.h"

// What an event's latest record left: a marker, a point in a capture, or nothing.
typedef struct event_record {
  fh_marker *marker;
  fh_capture_point captured;
} event_record;

typedef struct fh_event {
  uint32_t flags;
  event_record latest;
} fh_event;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void fh_events_lock(void) { pthread_mutex_lock(&lock); }
void fh_events_unlock(void) { pthread_mutex_unlock(&lock); }

static void release_record(event_record record) {
  fh_release((fh_counted *)record.marker);
  fh_release((fh_counted *)record.captured.graph);
}

static void replace_record(fh_event *event, event_record record) {
  fh_events_lock();
  event_record old = event->latest;
  event->latest = record;
  fh_events_unlock();
  release_record(old);
}

// On success the caller must release the record.
static aclError latest_record(aclrtEvent handle, const char *name, event_record *record) {
  fh_event *event = fh_object_find(FH_HANDLE_EVENT, handle, name);
  if (!event) return ACL_ERROR_RT_INVALID_HANDLE;
  fh_events_lock();
  *record = event->latest;
  aclError status =
      record->marker ? fh_stream_require_own(record->marker->stream, name) : ACL_SUCCESS;
  if (status == ACL_SUCCESS) {
    fh_retain((fh_counted *)record->marker);
    fh_retain((fh_counted *)record->captured.graph);
  }
  fh_events_unlock();
  return status;
}

aclError fh_event_marker(aclrtEvent handle, const char *name, fh_marker **marker) {
  event_record record = {0};
  aclError status = latest_record(handle, name, &record);
  if (status) return status;
  *marker = record.marker;
  if (!record.captured.graph) return ACL_SUCCESS;
  release_record(record);
  fh_note_misuse(FH_MISUSE_WAIT_IN_CAPTURE, handle);
  return fh_reject(ACL_ERROR_RT_EVENT_CAPTURED,
                   "%s was last recorded inside a capture, so the host cannot wait for it", name);
}

aclError fh_event_create(uint32_t flags, aclrtEvent *handle) {
  fh_event *event = fh_malloc(sizeof *event);
  if (!event) return fh_out_of_host_memory();
  *event = (fh_event){.flags = flags};
  aclError status = fh_object_publish(FH_HANDLE_EVENT, event, handle);
  if (status != ACL_SUCCESS) free(event);
  return status;
}

aclError fh_event_destroy(aclrtEvent event) {
  fh_event *found = fh_object_withdraw(FH_HANDLE_EVENT, event, "event");
  if (!found) return ACL_ERROR_RT_INVALID_HANDLE;
  release_record(found->latest);
  free(found);
  return ACL_SUCCESS;
}

// Starts to put an event on a stream, which it leaves entered.
static aclError enter(aclrtEvent handle, fh_stream *stream, fh_event **event) {
  *event = fh_object_find(FH_HANDLE_EVENT, handle, "event");
  if (!*event) return ACL_ERROR_RT_INVALID_HANDLE;
  if (stream->capture && ((*event)->flags & ACL_EVENT_EXTERNAL)) {
    return fh_reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                     "event has ACL_EVENT_EXTERNAL, which is not implemented inside a capture");
  }
  return fh_stream_enter(stream);
}

static aclError submit_marker(fh_stream *stream, fh_work_kind kind, fh_marker *marker) {
  fh_work work = {
      .kind = kind, .call = fh_current_call(), .signal = marker->signal, .owner = &marker->counted};
  return fh_submit_entered(stream, &work);
}

static aclError record_on(fh_stream *stream, event_record *record) {
  if (stream->capture) {
    record->captured = fh_capture_record(stream);
    return ACL_SUCCESS;
  }
  aclError status = fh_marker_create(stream, &record->marker);
  if (status) return status;
  record->marker->sequence = stream->submitted + 1;
  return submit_marker(stream, FH_WORK_RECORD, record->marker);
}

aclError fh_event_record(aclrtEvent event, fh_stream *stream) {
  fh_event *recorded = NULL;
  aclError status = enter(event, stream, &recorded);
  if (status) return status;
  event_record record = {0};
  status = record_on(stream, &record);
  if (stream->capture && fh_observer.capturing) {
    fh_observer.capturing(stream, FH_CAPTURE_RECORD, event);
  }
  fh_stream_leave(stream);
  if (status == ACL_SUCCESS) {
    replace_record(recorded, record);
  } else {
    release_record(record);
  }
  return status;
}

// Waits that are already queued hold their own marker, so there is nothing to order this against.
aclError fh_event_reset(aclrtEvent event, fh_stream *stream) {
  fh_event *reset = NULL;
  aclError status = enter(event, stream, &reset);
  if (status) return status;
  fh_stream_leave(stream);
  replace_record(reset, (event_record){0});
  return ACL_SUCCESS;
}

static aclError wait_on(fh_stream *stream, event_record record) {
  if (record.captured.graph) return fh_capture_wait(stream, record.captured);
  if (!record.marker) return ACL_SUCCESS;
  if (!stream->capture) return submit_marker(stream, FH_WORK_WAIT, record.marker);
  fh_note_misuse(FH_MISUSE_EVENT_FROM_OUTSIDE, stream);
  return fh_reject(ACL_ERROR_RT_CAPTURE_DEPENDENCY,
                   "stream is capturing, and event was recorded outside the capture");
}

aclError fh_event_await(aclrtEvent event, fh_stream *stream) {
  fh_event *awaited = NULL;
  aclError status = enter(event, stream, &awaited);
  if (status) return status;
  event_record record = {0};
  status = latest_record(event, "event", &record);
  if (status != ACL_SUCCESS) {
    fh_stream_leave(stream);
    return status;
  }
  status = wait_on(stream, record);
  if (status == ACL_SUCCESS && record.captured.graph && fh_observer.capturing) {
    fh_observer.capturing(stream, FH_CAPTURE_WAIT, event);
  }
  fh_stream_leave(stream);
  release_record(record);
  return status;
}
