// Events. Each keeps its latest record: a marker, or a point in a capture.
#pragma once

#include "runtime/marker.h"
#include "runtime/stream.h"

aclError fh_event_create(uint32_t flags, aclrtEvent *handle);
aclError fh_event_destroy(aclrtEvent event);

aclError fh_event_record(aclrtEvent event, fh_stream *stream);
aclError fh_event_reset(aclrtEvent event, fh_stream *stream);
// Orders the stream's later work after the event's latest record.
aclError fh_event_await(aclrtEvent event, fh_stream *stream);

// For the host's waits and queries: the marker, which the caller releases, or null if the event has
// not been recorded. `name` is the argument that gave the event.
aclError fh_event_marker(aclrtEvent handle, const char *name, fh_marker **marker);

// Held across a fork.
void fh_events_lock(void);
void fh_events_unlock(void);
