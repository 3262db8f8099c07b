// The calls that put host code in stream order.
#include "runtime/callback.h"
#include "runtime/init.h"
#include "runtime/require.h"
#include "runtime/submit.h"
#include "runtime/wait.h"

aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc fn, void *args) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  if (!fn) return fh_require(NULL, "fn");
  return fh_submit(on, &(fh_work){.kind = FH_WORK_HOST, .call = __func__, .host = {fn, args}});
}

aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  return fh_subscribe(on, threadId);
}

aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  if (!fh_is_subscribed(on, threadId)) {
    return fh_reject(ACL_ERROR_RT_STREAM_SUBSCRIBE, "threadId %llu is not subscribed to stream",
                     (unsigned long long)threadId);
  }
  fh_unsubscribe(on);
  return ACL_SUCCESS;
}

aclError aclrtLaunchCallback(aclrtCallback fn, void *userData, aclrtCallbackBlockType blockType,
                             aclrtStream stream) {
  fh_stream *on = NULL;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_stream_find(stream, &on))) return status;
  if (!fn) return fh_require(NULL, "fn");
  if ((status = fh_require_at_most((int)blockType, ACL_CALLBACK_BLOCK, "blockType"))) return status;
  return fh_submit_callback(on, fn, userData, blockType == ACL_CALLBACK_BLOCK);
}

aclError aclrtProcessReport(int32_t timeout) {
  int64_t deadline = 0;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_deadline(timeout, &deadline))) return status;
  return fh_run_next_callback(deadline);
}
