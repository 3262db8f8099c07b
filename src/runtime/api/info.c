// Calls that only answer a question.
#include "base/dtype.h"
#include "base/minifloat.h"
#include "base/status_observer.h"
#include "runtime/init.h"
#include "runtime/require.h"
#include "runtime/runtime.h"

const char *aclGetRecentErrMsg(void) { return fh_explain_failure(); }

aclError aclrtPeekAtLastError(aclrtLastErrLevel level) {
  fh_set_call(__func__);
  aclError status = fh_require_at_most((int)level, ACL_RT_THREAD_LEVEL, "level");
  if (status) return status;
  return fh_last_error();
}

aclError aclrtGetLastError(aclrtLastErrLevel level) {
  fh_set_call(__func__);
  aclError status = fh_require_at_most((int)level, ACL_RT_THREAD_LEVEL, "level");
  if (status) return status;
  aclError last = fh_last_error();
  fh_clear_last_error();
  return last;
}

// Programs use the result unchecked, so bad settings give the default name.
const char *aclrtGetSocName(void) {
  fh_begin(__func__);
  return fh_current_settings()->chip.name;
}

aclError aclrtGetVersion(int32_t *major, int32_t *minor, int32_t *patch) {
  fh_set_call(__func__);
  aclError status = fh_require(major, "major");
  if (status) return status;
  if ((status = fh_require(minor, "minor"))) return status;
  if ((status = fh_require(patch, "patch"))) return status;
  *major = ACL_MAJOR_VERSION;
  *minor = ACL_MINOR_VERSION;
  *patch = ACL_PATCH_VERSION;
  return ACL_SUCCESS;
}

aclError aclrtGetRunMode(aclrtRunMode *mode) {
  fh_set_call(__func__);
  aclError status = fh_require(mode, "mode");
  if (status) return status;
  *mode = ACL_HOST;
  return ACL_SUCCESS;
}

size_t aclDataTypeSize(aclDataType type) {
  return fh_dtype_is_valid(type) ? (size_t)(fh_dtype_bits(type) + 7) / 8 : 0;
}

float aclFloat16ToFloat(aclFloat16 value) {
  return (float)fh_minifloat_decode(&fh_format_f16, value);
}

aclFloat16 aclFloatToFloat16(float value) { return fh_minifloat_encode(&fh_format_f16, value); }
