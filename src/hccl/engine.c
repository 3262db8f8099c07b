#include "hccl/engine.h"

#include <dlfcn.h>

#include "base/module.h"
#include "base/settings.h"
#include "device/failure.h"

// A program that is linked to PyTorch has another version of Gloo in the global scope, so ours must
// then look in its own first. That is not done always, because sanitizers forbid it.
static int binding(void) {
  return dlsym(RTLD_DEFAULT, "_ZN4gloo7ContextC1Eiii") ? RTLD_DEEPBIND : 0;
}

aclError fh_load_engine(const fh_engine **engine) {
  static const struct {
    const char *name, *needs;
  } modules[] = {
      [FH_DEVICE_CPU] = {"gloo", "libgloo-dev, patchelf and a C++ compiler are"},
      [FH_DEVICE_CUDA] = {"nccl", "NCCL and nvcc are"},
  };
  const int device = fh_current_settings()->device;
  *engine = fh_module_symbol(modules[device].name, "foothill_engine",
                             device == FH_DEVICE_CPU ? binding() : 0);
  if (*engine) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                   "HCCL's engine did not load: %s. It is built if %s installed", dlerror(),
                   modules[device].needs);
}
