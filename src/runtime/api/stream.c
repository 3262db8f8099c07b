// The calls on streams.
#include "runtime/stream.h"
#include "runtime/callback.h"
#include "runtime/capture.h"
#include "runtime/context.h"
#include "runtime/init.h"
#include "runtime/object.h"
#include "runtime/require.h"
#include "runtime/runtime.h"
#include "runtime/wait.h"

static aclError create_stream(const char *call, aclrtStream *handle) {
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_require(handle, "stream"))) return status;
  fh_stream *stream = NULL;
  if ((status = fh_stream_create(fh_device_for_work(), &stream))) return status;
  status = fh_object_publish(FH_HANDLE_STREAM, stream, handle);
  if (status != ACL_SUCCESS) fh_stream_retire(stream);
  return status;
}

aclError aclrtCreateStream(aclrtStream *stream) { return create_stream(__func__, stream); }

// Priorities and flags only tune a real device's scheduler.
aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag) {
  (void)priority;
  (void)flag;
  return create_stream(__func__, stream);
}

static aclError destroy_stream(const char *call, aclrtStream handle) {
  fh_set_call(call);
  fh_stream *stream = fh_object_find(FH_HANDLE_STREAM, handle, "stream");
  if (!stream) return ACL_ERROR_RT_INVALID_HANDLE;
  bool own = stream->forks == fh_runtime.forks;
  aclError fault = ACL_SUCCESS;
  aclError status = ACL_SUCCESS;
  if (own) {
    if ((status = fh_require_not_capturing(stream))) return status;
    if ((status = fh_require_may_wait())) return status;
    fault = fh_synchronize_stream(stream, FH_FOREVER);
  }
  if (!fh_object_withdraw(FH_HANDLE_STREAM, handle, "stream")) return ACL_ERROR_RT_INVALID_HANDLE;
  if (own) {
    fh_unsubscribe(stream);
    fh_stream_retire(stream);
  }
  return fault;
}

aclError aclrtDestroyStream(aclrtStream stream) { return destroy_stream(__func__, stream); }

aclError aclrtDestroyStreamForce(aclrtStream stream) { return destroy_stream(__func__, stream); }

static aclError synchronize_stream(const char *call, aclrtStream handle, int32_t timeout) {
  fh_stream *stream = NULL;
  int64_t deadline = 0;
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_stream_find(handle, &stream))) return status;
  if ((status = fh_deadline(timeout, &deadline))) return status;
  if ((status = fh_require_not_capturing(stream))) return status;
  return fh_synchronize_stream(stream, deadline);
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return synchronize_stream(__func__, stream, -1);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
  return synchronize_stream(__func__, stream, timeout);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status) {
  fh_stream *found = NULL;
  aclError error = fh_begin(__func__);
  if (error) return error;
  if ((error = fh_require(status, "status"))) return error;
  if ((error = fh_stream_find(stream, &found))) return error;
  if ((error = fh_require_not_capturing(found))) return error;
  aclError waited = fh_poll_stream(found);
  if (waited != ACL_ERROR_RT_WAIT_TIMEOUT && waited != ACL_SUCCESS) return waited;
  *status = waited == ACL_SUCCESS ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
  fh_stream *found = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &found))) return status;
  if ((status = fh_require_at_most((int64_t)mode, ACL_STOP_ON_FAILURE, "mode"))) return status;
  pthread_mutex_lock(&found->lock);
  found->stops_on_fault = mode == ACL_STOP_ON_FAILURE;
  pthread_mutex_unlock(&found->lock);
  return ACL_SUCCESS;
}

aclError aclrtStreamGetId(aclrtStream stream, int32_t *streamId) {
  fh_stream *found = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(streamId, "streamId"))) return status;
  if ((status = fh_stream_find(stream, &found))) return status;
  *streamId = found->id;
  return ACL_SUCCESS;
}
