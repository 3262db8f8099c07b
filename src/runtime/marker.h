// Markers: points in a stream, for the host or another stream to wait for.
#pragma once

#include "runtime/stream.h"

// One record of an event, or of the runtime's own.
typedef struct fh_marker {
  fh_counted counted;
  fh_signal *signal;
  fh_stream *stream;    // retained
  uint64_t sequence;    // of the record, or of the work before it if no observer sees the record
  void *observer_data;  // from malloc; freed with the marker
} fh_marker;

// It marks nothing until a work item records it.
aclError fh_marker_create(fh_stream *stream, fh_marker **marker);
