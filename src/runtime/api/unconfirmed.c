// Calls that torch_npu needs, but whose types no permitted source gives in full. They do what that
// client was seen to expect, and no header declares them.
#include <string.h>
#include <unistd.h>

#include "base/host.h"
#include "runtime/init.h"
#include "runtime/require.h"
#include "runtime/runtime.h"

// From this version on, torch_npu starts the operator compiler only if it is used, and asks which
// format a cast gives.
static const char toolkit_version[] = "9.1.0";

// `version` is a structure that begins with the text.
aclError aclsysGetCANNVersion(int package, char *version) {
  (void)package;
  fh_set_call(__func__);
  aclError status = fh_require(version, "version");
  if (status) return status;
  memcpy(version, toolkit_version, sizeof toolkit_version);
  return ACL_SUCCESS;
}

enum { CUBE_CORES, VECTOR_CORES, L2_BYTES };

// The host's figures, whichever device does the work.
aclError aclGetDeviceCapability(uint32_t deviceId, int deviceInfo, int64_t *value) {
  int device = 0;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_device_with_id((int32_t)deviceId, "deviceId", &device))) return status;
  if ((status = fh_require_at_most(deviceInfo, L2_BYTES, "deviceInfo"))) return status;
  if ((status = fh_require(value, "value"))) return status;
  *value = deviceInfo == L2_BYTES ? sysconf(_SC_LEVEL2_CACHE_SIZE) : fh_usable_cores();
  return ACL_SUCCESS;
}

// Before a capture the client sets one that concerns only the profiler, and it takes this refusal.
aclError aclrtSetStreamAttribute(aclrtStream stream, int attribute, const void *value) {
  (void)stream, (void)value;
  return fh_fail(ACL_ERROR_RT_PARAM_INVALID, __func__,
                 "attribute is %d; Foothill implements no attribute of a stream", attribute);
}

// The client's messages for the toolkit's log. Foothill keeps none.
void aclAppLog(int level, const char *function, const char *file, uint32_t line, const char *format,
               ...) {
  (void)level, (void)function, (void)file, (void)line, (void)format;
}

// At each launch the client asks for deterministic collectives or not. They always are.
aclError HcclSetConfig(void) { return ACL_SUCCESS; }
