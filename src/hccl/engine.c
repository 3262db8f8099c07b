#include "hccl/engine.h"

#include <dlfcn.h>

#include "base/module.h"
#include "device/failure.h"

// A program that is linked to PyTorch has another version of Gloo in the global scope, so ours must
// then look in its own first. That is not done always, because sanitizers forbid it.
static int binding(void) {
  return dlsym(RTLD_DEFAULT, "_ZN4gloo7ContextC1Eiii") ? RTLD_DEEPBIND : 0;
}

aclError fh_load_engine(const fh_engine **engine) {
  *engine = fh_module_symbol("gloo", "foothill_engine", binding());
  if (*engine) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                   "HCCL's engine did not load: %s. It is built if libgloo-dev, patchelf and a C++ "
                   "compiler are installed",
                   dlerror());
}
