// The one path by which work reaches a device.
#pragma once

#include "device/work.h"
#include "runtime/stream.h"

// Sets the work's sequence and `memory`, shows it to the observer, and runs, queues or captures it.
aclError fh_submit(fh_stream *stream, fh_work *work);
// The same in parts, for callers that need the lock too. fh_stream_enter orders the stream after
// the default stream, and holds the lock if it succeeds.
aclError fh_stream_enter(fh_stream *stream);
aclError fh_submit_entered(fh_stream *stream, fh_work *work);
aclError fh_replay_entered(fh_stream *stream, const fh_work *captured);
void fh_stream_leave(fh_stream *stream);
// Runs a copy or a fill now, after the work queued on the devices that it concerns.
aclError fh_submit_synchronous(fh_work *work);
