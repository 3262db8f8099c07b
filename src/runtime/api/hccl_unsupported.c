// torch_npu 2.7 and 2.9 link these, and later versions ask for HcclSetConfig at each launch.
#include "device/failure.h"

static aclError refuse(const char *call) {
  return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, call, "Foothill does not implement collectives");
}

aclError HcclGetRootInfo(void) { return refuse(__func__); }

// It chooses deterministic collectives or not, and there are none.
aclError HcclSetConfig(void) { return ACL_SUCCESS; }
