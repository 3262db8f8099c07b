#include "runtime/backend.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "runtime/runtime.h"

static aclError load_module(const char *name, const fh_backend **backend) {
  Dl_info self = {.dli_fname = ""};
  dladdr(&fh_runtime, &self);
  const char *slash = strrchr(self.dli_fname, '/');
  int folder_length = slash ? (int)(slash + 1 - self.dli_fname) : 0;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*slibfoothill_%s.so", folder_length, self.dli_fname, name);

  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  fh_backend_entry *entry = module ? (fh_backend_entry *)dlsym(module, "foothill_backend") : NULL;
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
