// A timeline in Chrome's trace format, which Perfetto opens. The caller serialises these calls.
#pragma once

#include "device/work.h"

// The file holds a JSON array. Several processes may extend it, and it is whole between events.
void fh_timeline_open(const char *file);
void fh_timeline_after_fork(void);

// A track is a thread of the host, by its id, or a stream.
int fh_track_of_stream(int32_t stream_id);
void fh_timeline_name_stream(int32_t stream_id, int32_t device_id, bool is_default);

// Times are those of fh_now. `work` may be null.
void fh_timeline_slice(int track, const char *name, const fh_work *work, int64_t start,
                       int64_t end);
void fh_timeline_memory(uint64_t bytes);
