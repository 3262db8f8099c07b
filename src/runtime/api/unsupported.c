// Functions that exist only so that torch_npu loads: it binds every symbol at import. No header
// declares them, so `foothill compat` reports them as missing. Each ignores its arguments.
#include <stdint.h>

#include "device/failure.h"

static aclError refuse(const char *call, const char *feature) {
  return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, call, "Foothill does not implement %s", feature);
}

static const char dumps[] = "the dumping of operands";
aclError aclmdlInitDump(void) { return refuse(__func__, dumps); }
aclError aclmdlSetDump(void) { return refuse(__func__, dumps); }
aclError aclmdlFinalizeDump(void) { return refuse(__func__, dumps); }

static const char kernels[] = "kernels that were compiled for an NPU";
aclError aclrtBinaryLoadFromData(void) { return refuse(__func__, kernels); }
aclError aclrtBinaryGetFunction(void) { return refuse(__func__, kernels); }
aclError aclrtGetFunctionAddr(void) { return refuse(__func__, kernels); }
aclError rtDevBinaryRegister(void) { return refuse(__func__, kernels); }
aclError rtFunctionRegister(void) { return refuse(__func__, kernels); }
aclError rtGetC2cCtrlAddr(void) { return refuse(__func__, kernels); }
aclError rtKernelLaunch(void) { return refuse(__func__, kernels); }

static const char sharing[] = "the sharing of device memory between processes";
aclError aclrtDeviceGetBareTgid(void) { return refuse(__func__, sharing); }
aclError aclrtMemExportToShareableHandle(void) { return refuse(__func__, sharing); }
aclError aclrtMemImportFromShareableHandle(void) { return refuse(__func__, sharing); }
aclError aclrtMemSetPidToShareableHandle(void) { return refuse(__func__, sharing); }

static const char profiler[] = "Ascend's profiler; use `foothill run --trace`";
aclError MsprofRegisterCallback(void) { return refuse(__func__, profiler); }
aclError MsprofReportAdditionalInfo(void) { return refuse(__func__, profiler); }
aclError MsprofReportApi(void) { return refuse(__func__, profiler); }
aclError MsprofReportCompactInfo(void) { return refuse(__func__, profiler); }
uint64_t MsprofGetHashId(void) { return refuse(__func__, profiler); }
uint64_t MsprofSysCycleTime(void) { return refuse(__func__, profiler); }
