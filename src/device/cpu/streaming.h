// When a step's stores should bypass the caches.
#pragma once

#include "prim/step.h"

// A step that moves this many bytes would push its own output out of the caches.
enum { FH_STREAMING_BYTES = 24 << 20 };

// What a view brings through the caches: an element that it repeats counts once.
int64_t fh_distinct_bytes(const fh_view *view);

// For a step whose first `count` operands, where present, have one shape, and include `out`.
bool fh_should_stream(const fh_step *step, int count, int out, char *const *bases);

// Ends a task that may have streamed.
void fh_finish_streaming(void);
