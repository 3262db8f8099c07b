// The calls on contexts and system options.
#include "runtime/context.h"
#include "runtime/init.h"
#include "runtime/require.h"
#include "runtime/runtime.h"

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId) {
  int device = 0;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(context, "context"))) return status;
  if ((status = fh_device_with_id(deviceId, "deviceId", &device))) return status;
  return fh_context_create(device, context);
}

aclError aclrtGetPrimaryCtxState(int32_t deviceId, uint32_t *flags, int32_t *active) {
  int device = 0;
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_device_with_id(deviceId, "deviceId", &device))) return status;
  if ((status = fh_require(active, "active"))) return status;
  if (flags) *flags = 0;
  *active = fh_default_context_exists(device);
  return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext context) {
  fh_set_call(__func__);
  return fh_context_destroy(context);
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  return fh_context_make_current(context);
}

aclError aclrtGetCurrentContext(aclrtContext *context) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(context, "context"))) return status;
  if ((status = fh_require_context())) return status;
  *context = fh_current_context();
  return ACL_SUCCESS;
}

static aclError set_option(const char *call, fh_option_scope scope, aclSysParamOpt opt,
                           int64_t value) {
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_require_at_most((int)opt, FH_OPTION_COUNT - 1, "opt"))) return status;
  return fh_set_option(scope, opt, value);
}

static aclError get_option(const char *call, fh_option_scope scope, aclSysParamOpt opt,
                           int64_t *value) {
  int64_t found = 0;
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_require_at_most((int)opt, FH_OPTION_COUNT - 1, "opt"))) return status;
  if ((status = fh_get_option(scope, opt, &found))) return status;
  if ((status = fh_require(value, "value"))) return status;
  *value = found;
  return ACL_SUCCESS;
}

aclError aclrtCtxSetSysParamOpt(aclSysParamOpt opt, int64_t value) {
  return set_option(__func__, FH_CONTEXT_OPTION, opt, value);
}

aclError aclrtCtxGetSysParamOpt(aclSysParamOpt opt, int64_t *value) {
  return get_option(__func__, FH_CONTEXT_OPTION, opt, value);
}

aclError aclrtSetSysParamOpt(aclSysParamOpt opt, int64_t value) {
  return set_option(__func__, FH_PROCESS_OPTION, opt, value);
}

aclError aclrtGetSysParamOpt(aclSysParamOpt opt, int64_t *value) {
  return get_option(__func__, FH_PROCESS_OPTION, opt, value);
}
