#include "runtime/stream.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "runtime/context.h"
#include "runtime/object.h"
#include "runtime/runtime.h"

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, fh_stream) streams;
static int32_t next_id;
static _Atomic(fh_stream *) default_streams[FH_MAX_DEVICES];

void fh_streams_lock(void) { pthread_mutex_lock(&list_lock); }
void fh_streams_unlock(void) { pthread_mutex_unlock(&list_lock); }

// The parent's streams have lost their threads, and their locks may be held. They are never freed.
void fh_streams_forget(void) {
  for (fh_stream *stream = LIST_FIRST(&streams); stream; stream = LIST_NEXT(stream, link)) {
    if (stream->counted.references > 0) fh_retain(&stream->counted);
    stream->retired = true;
  }
  for (int device = 0; device < FH_MAX_DEVICES; device++) default_streams[device] = NULL;
}

static void destroy_stream(fh_counted *counted) {
  fh_stream *stream = (fh_stream *)counted;
  fh_streams_lock();
  LIST_REMOVE(stream, link);
  fh_streams_unlock();
  fh_runtime.backend->destroy_queue(stream->queue);
  pthread_mutex_destroy(&stream->lock);
  free(stream);
}

// The caller holds the list's lock.
static aclError create_stream(int device, bool is_default, fh_stream **created) {
  fh_stream *stream = fh_malloc(sizeof *stream);
  if (!stream) return fh_out_of_host_memory();
  *stream = (fh_stream){
      .counted = {1, destroy_stream},
      .device = device,
      .id = next_id++,
      .context = is_default ? NULL : fh_current_context(),
      .is_default = is_default,
      .forks = fh_runtime.forks,
      .lock = PTHREAD_MUTEX_INITIALIZER,
  };
  aclError status = fh_runtime.backend->create_queue(device, &stream->queue);
  if (status != ACL_SUCCESS) {
    free(stream);
    return status;
  }
  LIST_INSERT_HEAD(&streams, stream, link);
  *created = stream;
  return ACL_SUCCESS;
}

aclError fh_stream_create(int device, fh_stream **stream) {
  fh_streams_lock();
  aclError status = create_stream(device, false, stream);
  fh_streams_unlock();
  return status;
}

void fh_stream_retire(fh_stream *stream) {
  fh_streams_lock();
  stream->retired = true;
  fh_streams_unlock();
  fh_release(&stream->counted);
}

fh_stream *fh_next_stream(fh_stream *previous) {
  fh_streams_lock();
  fh_stream *stream = previous ? LIST_NEXT(previous, link) : LIST_FIRST(&streams);
  while (stream && stream->retired) stream = LIST_NEXT(stream, link);
  if (stream) fh_retain(&stream->counted);
  fh_streams_unlock();
  if (previous) fh_release(&previous->counted);
  return stream;
}

fh_stream *fh_default_stream(int device) {
  return atomic_load_explicit(&default_streams[device], memory_order_acquire);
}

static aclError need_default_stream(int device, fh_stream **stream) {
  if ((*stream = fh_default_stream(device))) return ACL_SUCCESS;
  fh_streams_lock();
  *stream = fh_default_stream(device);
  aclError status = *stream ? ACL_SUCCESS : create_stream(device, true, stream);
  default_streams[device] = *stream;
  fh_streams_unlock();
  return status;
}

aclError fh_stream_require_own(const fh_stream *stream, const char *name) {
  if (stream->forks == fh_runtime.forks) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_STREAM_CONTEXT,
                   "%s belongs to the parent process; create a new one after a fork", name);
}

aclError fh_stream_find(aclrtStream handle, fh_stream **stream) {
  if (!handle) return need_default_stream(fh_device_for_work(), stream);
  *stream = fh_object_find(FH_HANDLE_STREAM, handle, "stream");
  return *stream ? fh_stream_require_own(*stream, "stream") : ACL_ERROR_RT_INVALID_HANDLE;
}
