// How the checker and the tracer watch the runtime. With no observer, each hook costs one branch.
//
// Hooks are called on the program's threads, several at once. They may use the runtime's internal
// functions, but no public one. Handles have an observer of their own, in base/handle.h.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"
#include "device/work.h"

typedef struct fh_mapping fh_mapping;
typedef struct fh_marker fh_marker;
typedef struct fh_range fh_range;
typedef struct fh_stream fh_stream;

typedef enum fh_misuse {
  FH_MISUSE_NO_DEVICE,   // a thread that set no device used the first one by default
  FH_MISUSE_NO_CONTEXT,  // the same, in a call that gives a device no work
  FH_MISUSE_SECOND_INIT,
  FH_MISUSE_UNKNOWN_ADDRESS,     // subject: an address being freed that no range holds
  FH_MISUSE_WAIT_IN_CAPTURE,     // a wait or a synchronous copy, which is then refused
  FH_MISUSE_EVENT_FROM_OUTSIDE,  // a capture waits for an event that it did not record; refused
} fh_misuse;

typedef enum fh_route {
  FH_ROUTE_STREAM,
  FH_ROUTE_CAPTURE,      // recorded in a graph, and not run. Its sequence is 0
  FH_ROUTE_REPLAY,       // from a graph, with the observer_data that it was captured with
  FH_ROUTE_SYNCHRONOUS,  // aclrtMemcpy and the like, with no stream; shown before its implicit wait
} fh_route;

typedef enum fh_capture_act { FH_CAPTURE_RECORD, FH_CAPTURE_WAIT, FH_CAPTURE_LEAVE } fh_capture_act;

// Any entry may be null.
typedef struct fh_observer_hooks {
  // Called with the stream locked, and for work that is about to be refused (`refusal` is then not
  // 0, and work->memory is incomplete). It may set work->witness and work->observer_data. False
  // vetoes the work: the call then succeeds and does nothing. For a record or a wait, work->owner
  // is the fh_marker. The runtime's own ordering after the default stream is not shown.
  bool (*submitting)(fh_stream *stream, fh_work *work, fh_route route, aclError refusal);
  // Follows each `submitting` whose work was neither refused nor vetoed, still under the lock.
  void (*submitted)(fh_stream *stream, const fh_work *work, fh_route route, aclError status);

  // The program has learnt, by a wait or a query that it asked for, that the stream's work up to
  // `sequence` is complete. `since` is when it began to wait, and `marker` is null unless it waited
  // for an event. Implicit waits are not shown.
  void (*synchronized)(fh_stream *stream, const fh_marker *marker, uint64_t sequence,
                       int64_t since);

  // What a capturing stream does that is no work item, with the stream locked.
  void (*capturing)(fh_stream *stream, fh_capture_act act, aclrtEvent event);

  // Before the range enters the table. This may move range->address (to addresses that the host
  // cannot read, say) and range->memory; both must keep range->block.bytes to themselves. Mappings
  // of a reserved range go to range->block.start.
  aclError (*allocating)(fh_range *range);
  void (*freeing)(fh_range *range);  // out of the table, before the wait for queued work
  void (*released)(
      fh_range *range);  // about to be deleted; also follows an `allocating` that failed
  void (*mapped)(fh_range *range, const fh_mapping *mapping);
  void (*unmapping)(fh_range *range, const fh_mapping *mapping);  // before the wait for queued work

  void (*device_set)(int device);  // by aclrtSetDevice or aclrtCreateContext
  void (*device_reset)(int device);
  void (*peer_enabled)(int device, int peer);
  void (*misused)(fh_misuse misuse, const void *subject);
} fh_observer_hooks;

// Set at most once, before the runtime has made anything.
extern fh_observer_hooks fh_observer;

static inline void fh_note_misuse(fh_misuse misuse, const void *subject) {
  if (fh_observer.misused) fh_observer.misused(misuse, subject);
}
