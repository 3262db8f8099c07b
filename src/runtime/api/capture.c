// The calls that capture a graph, or update part of one.
#include "runtime/capture.h"
#include "runtime/init.h"
#include "runtime/object.h"
#include "runtime/require.h"
#include "runtime/wait.h"

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require_at_most((int)mode, ACL_MODEL_RI_CAPTURE_MODE_RELAXED, "mode")))
    return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  return fh_capture_begin(on, mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED, NULL);
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI) {
  fh_graph *graph = NULL;
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(modelRI, "modelRI"))) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  if ((status = fh_capture_end(on, NULL, &graph))) return status;
  *modelRI = graph->handle;
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status,
                                aclmdlRI *modelRI) {
  fh_stream *found = NULL;
  aclError error = fh_begin(__func__);
  if (error) return error;
  if ((error = fh_require(status, "status"))) return error;
  if ((error = fh_stream_find(stream, &found))) return error;
  aclmdlRI handle = fh_capture_handle(found);
  *status = handle ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE;
  if (modelRI) *modelRI = handle;
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(mode, "mode"))) return status;
  if ((status = fh_require_at_most((int)*mode, ACL_MODEL_RI_CAPTURE_MODE_RELAXED, "*mode")))
    return status;
  *mode = fh_exchange_capture_mode(*mode);
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureTaskGrpBegin(aclrtStream stream) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  return fh_capture_begin_group(on);
}

aclError aclmdlRICaptureTaskGrpEnd(aclrtStream stream, aclrtTaskGrp *handle) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(handle, "handle"))) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  return fh_capture_end_group(on, handle);
}

aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream stream, aclrtTaskGrp handle) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if (!fh_object_find(FH_HANDLE_TASK_GROUP, handle, "handle")) return ACL_ERROR_RT_INVALID_HANDLE;
  if ((status = fh_stream_find(stream, &on))) return status;
  return fh_capture_begin(on, false, handle);
}

aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream stream) {
  fh_graph *update = NULL;
  aclrtTaskGrp handle = NULL;
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require_may_wait())) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  if ((status = fh_capture_end(on, &handle, &update))) return status;
  const fh_task_group *group = fh_object_find(FH_HANDLE_TASK_GROUP, handle, "the update's handle");
  // The replaced nodes may be all that keeps memory which a queued replay uses.
  status = group ? fh_drain(FH_ALL_DEVICES) : ACL_ERROR_RT_INVALID_HANDLE;
  if (status == ACL_SUCCESS) status = fh_graph_update(group, update);
  fh_graph_retire(update);
  return status;
}
