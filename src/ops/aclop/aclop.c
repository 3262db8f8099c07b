// The single-operator interface, as far as it lets a refusal name the operator.
#include <stddef.h>

#include "device/failure.h"

static char opaque;

void *aclCreateDataBuffer(void) { return &opaque; }
void *aclCreateTensorDesc(void) { return &opaque; }
void *aclopCreateAttr(void) { return &opaque; }
aclError aclDestroyDataBuffer(void) { return ACL_SUCCESS; }
aclError aclDestroyTensorDesc(void) { return ACL_SUCCESS; }
aclError aclGetTensorDescDimV2(void) { return ACL_SUCCESS; }
aclError aclGetTensorDescFormat(void) { return ACL_SUCCESS; }
aclError aclGetTensorDescNumDims(void) { return ACL_SUCCESS; }
aclError aclGetTensorDescType(void) { return ACL_SUCCESS; }
aclError aclSetTensorDescName(void) { return ACL_SUCCESS; }
aclError aclSetTensorFormat(void) { return ACL_SUCCESS; }
aclError aclSetTensorPlaceMent(void) { return ACL_SUCCESS; }
aclError aclSetTensorShape(void) { return ACL_SUCCESS; }
aclError aclopDestroyAttr(void) { return ACL_SUCCESS; }
aclError aclopSetAttrBool(void) { return ACL_SUCCESS; }
aclError aclopSetAttrDataType(void) { return ACL_SUCCESS; }
aclError aclopSetAttrFloat(void) { return ACL_SUCCESS; }
aclError aclopSetAttrInt(void) { return ACL_SUCCESS; }
aclError aclopSetAttrListBool(void) { return ACL_SUCCESS; }
aclError aclopSetAttrListFloat(void) { return ACL_SUCCESS; }
aclError aclopSetAttrListInt(void) { return ACL_SUCCESS; }
aclError aclopSetAttrListListInt(void) { return ACL_SUCCESS; }
aclError aclopSetAttrString(void) { return ACL_SUCCESS; }
aclError aclSetCompileopt(void) { return ACL_SUCCESS; }

aclError aclopCompileAndExecute(const char *opType) {
  return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, __func__,
                 "Foothill does not implement the operator %s", opType);
}
