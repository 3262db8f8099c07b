#include "runtime/backend.h"

#include <dlfcn.h>
#include <string.h>

#include "base/module.h"
#include "runtime/runtime.h"

static aclError load_module(const char *name, const fh_backend **backend) {
  fh_backend_entry *entry = (fh_backend_entry *)fh_module_symbol(name, "foothill_backend", 0);
  if (!entry) {
    return fh_reject(ACL_ERROR_RT_NO_DEVICE,
                     "FOOTHILL_DEVICE is %s, but its module did not load: %s", name, dlerror());
  }
  *backend = entry(&fh_module_services);
  return ACL_SUCCESS;
}

aclError fh_load_backend(const fh_backend **backend) {
  const char *name = fh_device_names[fh_current_settings()->device];
  if (strcmp(name, fh_cpu_backend.name) != 0) return load_module(name, backend);
  *backend = &fh_cpu_backend;
  return ACL_SUCCESS;
}
