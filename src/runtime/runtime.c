#include "runtime/runtime.h"

fh_runtime_state fh_runtime;

aclError fh_device_with_id(int64_t id, const char *name, int *device) {
  if (id < 0 || id >= fh_runtime.visible_count) {
    return fh_reject(ACL_ERROR_RT_INVALID_DEVICEID, "%s is %lld; wanted 0 to %d", name,
                     (long long)id, fh_runtime.visible_count - 1);
  }
  *device = fh_runtime.visible[id];
  return ACL_SUCCESS;
}
