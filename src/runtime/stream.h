// Streams, and the list of those that are alive.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include "acl/acl_rt.h"
#include "base/counted.h"
#include "device/device.h"

typedef struct fh_graph fh_graph;
typedef struct fh_mailbox fh_mailbox;

typedef struct fh_stream {
  fh_counted counted;
  fh_queue *queue;
  int device;
  int32_t id;            // never reused
  aclrtContext context;  // current when it was made; null if none was, and for a default stream
  bool is_default;
  unsigned forks;  // fh_runtime.forks when it was made

  pthread_mutex_t lock;        // orders submissions, and guards the members of this group
  _Atomic uint64_t submitted;  // the sequence of the latest work
  uint64_t followed;           // the default stream's work that this one is already ordered after
  _Atomic(fh_graph *) capture;
  bool stops_on_fault;
  _Atomic bool communicates;  // it has had a collective, so other ranks may be holding it up

  fh_mailbox *mailbox;  // of the thread that runs its callbacks; belongs to callback.c

  LIST_ENTRY(fh_stream) link;  // these two belong to the list of streams
  bool retired;

  void *observer_data;
} fh_stream;

aclError fh_stream_create(int device, fh_stream **stream);
// Hides it from fh_next_stream, and releases the reference that its creation gave.
void fh_stream_retire(fh_stream *stream);

// A null handle is the current device's default stream.
aclError fh_stream_find(aclrtStream handle, fh_stream **stream);
// Null if nothing has used it yet.
fh_stream *fh_default_stream(int device);
// Walks the live streams, keeping the current one alive: pass null to start, and walk to the end.
fh_stream *fh_next_stream(fh_stream *previous);
// Refuses the stream of an object, the argument `name`, that came from a parent process.
aclError fh_stream_require_own(const fh_stream *stream, const char *name);

// Held across a fork.
void fh_streams_lock(void);
void fh_streams_unlock(void);
void fh_streams_forget(void);  // in the child of a fork, with the lock held
