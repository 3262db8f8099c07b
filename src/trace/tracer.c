// The observer behind `foothill run --trace` and `--summary`.
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device/latch.h"
#include "runtime/marker.h"
#include "runtime/observer.h"
#include "runtime/ranges.h"
#include "runtime/runtime.h"
#include "trace/summary.h"
#include "trace/timeline.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t bytes_in_use;
static _Thread_local int64_t submitted_at, started_at;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

// glibc has gettid only from 2.30.
static int thread_id(void) { return (int)syscall(SYS_gettid); }

static void record(int track, const fh_work *work, int64_t start) {
  const int64_t end = fh_now();
  lock();
  fh_timeline_slice(track, work->call, work, start, end);
  if (work->operand_count > 0) fh_summary_add(work->call, end - start);
  unlock();
}

// A host function may itself submit work that runs at once, on its thread.
static int64_t *start_of(const fh_work *work) {
  static _Thread_local int64_t host_function_started_at;
  return work->kind == FH_WORK_HOST ? &host_function_started_at : &started_at;
}

static void starting(const fh_work *work) { *start_of(work) = fh_now(); }

static void finished(const fh_work *work, const fh_fault_report *fault) {
  (void)fault;
  record((int)(intptr_t)work->observer_data, work, *start_of(work));
}

// A device that tells no witness shows only how long the host took to submit its work.
static bool is_timed_on_host(fh_route route) {
  return route == FH_ROUTE_SYNCHRONOUS || !fh_runtime.backend->reads_host_memory;
}

static bool submitting(fh_stream *stream, fh_work *work, fh_route route, aclError refusal) {
  static const fh_witness witness = {starting, finished};
  (void)refusal;
  if (stream && !stream->observer_data) {
    stream->observer_data = stream;
    lock();
    fh_timeline_name_stream(stream->id, fh_id_of_device(stream->device), stream->is_default);
    unlock();
  }
  if (is_timed_on_host(route)) {
    submitted_at = fh_now();
  } else if (stream) {
    work->witness = &witness;
    work->observer_data = (void *)(intptr_t)fh_track_of_stream(stream->id);
  }
  return true;
}

static void submitted(fh_stream *stream, const fh_work *work, fh_route route, aclError status) {
  if (!is_timed_on_host(route) || route == FH_ROUTE_CAPTURE || status != ACL_SUCCESS) return;
  record(stream ? fh_track_of_stream(stream->id) : thread_id(), work, submitted_at);
}

static void synchronized(fh_stream *stream, const fh_marker *marker, uint64_t sequence,
                         int64_t since) {
  (void)stream, (void)marker, (void)sequence;
  const int64_t end = fh_now();
  lock();
  fh_timeline_slice(thread_id(), fh_current_call(), NULL, since, end);
  unlock();
}

static void change_memory(int64_t bytes) {
  lock();
  bytes_in_use += bytes;
  fh_timeline_memory(bytes_in_use);
  fh_summary_memory(bytes_in_use);
  unlock();
}

static aclError allocating(fh_range *range) {
  if (range->kind == FH_RANGE_DEVICE) change_memory((int64_t)range->bytes);
  return ACL_SUCCESS;
}

static void released(fh_range *range) {
  if (range->kind == FH_RANGE_DEVICE) change_memory(-(int64_t)range->bytes);
}

static void mapped(fh_range *range, const fh_mapping *mapping) {
  (void)range;
  change_memory((int64_t)mapping->bytes);
}

static void unmapping(fh_range *range, const fh_mapping *mapping) {
  (void)range;
  change_memory(-(int64_t)mapping->bytes);
}

static void after_fork_in_child(void) {
  fh_timeline_after_fork();
  fh_summary_after_fork();
  unlock();
}

// After the checker's constructor, since there is room for only one observer.
__attribute__((constructor(200))) static void start(void) {
  static const fh_observer_hooks hooks = {.submitting = submitting,
                                          .submitted = submitted,
                                          .synchronized = synchronized,
                                          .allocating = allocating,
                                          .released = released,
                                          .mapped = mapped,
                                          .unmapping = unmapping};
  const char *path = getenv("FOOTHILL_TRACE_FILE");
  const char *folder = getenv(FH_SUMMARY_VARIABLE);
  if (!path && !folder) return;
  if (fh_observer.submitting) {
    warnx("a run that is being checked cannot be traced too");
    return;
  }
  if (path) fh_timeline_open(path);
  if (folder) fh_summary_open(folder);
  pthread_atfork(lock, unlock, after_fork_in_child);
  fh_observer = hooks;
}
