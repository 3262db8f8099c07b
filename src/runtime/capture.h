// Capture: the work of a stream, and of those that join it through events, goes into a graph.
#pragma once

#include "runtime/graph.h"
#include "runtime/stream.h"

// Where an event was recorded in a capture.
typedef struct fh_capture_point {
  fh_graph *graph;  // retained
  struct fh_member *member;
  uint64_t time;
} fh_capture_point;

// A strict capture ends on this thread, which may not wait meanwhile. `updating` is the group that
// the captured work will replace, or null.
aclError fh_capture_begin(fh_stream *stream, bool strict, aclrtTaskGrp updating);
// `updated` is null to end a capture, and otherwise receives the group of the update that it ends.
aclError fh_capture_end(fh_stream *stream, aclrtTaskGrp *updated, fh_graph **graph);
// Of the graph that the stream is recording. Null if there is none, and during an update.
aclmdlRI fh_capture_handle(fh_stream *stream);

aclError fh_capture_begin_group(fh_stream *stream);
aclError fh_capture_end_group(fh_stream *stream, aclrtTaskGrp *handle);

// The caller holds the stream's lock.
aclError fh_capture_work(fh_stream *stream, const fh_work *work);
fh_capture_point fh_capture_record(fh_stream *stream);
aclError fh_capture_wait(fh_stream *stream, fh_capture_point point);  // which joins the capture

// These refuse what would wait for work that is only being recorded.
aclError fh_require_not_capturing(const fh_stream *stream);
aclError fh_require_thread_not_capturing(void);

// Sets this thread's mode, and returns the one before. Relaxed mode lifts the refusal of its waits.
aclmdlRICaptureMode fh_exchange_capture_mode(aclmdlRICaptureMode mode);
