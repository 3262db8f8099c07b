#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

void *fh_module_symbol(const char *name, const char *symbol, int flags) {
  static const char within_this_library;
  Dl_info self = {.dli_fname = ""};
  dladdr(&within_this_library, &self);
  const char *slash = strrchr(self.dli_fname, '/');
  const int folder_length = slash ? (int)(slash + 1 - self.dli_fname) : 0;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*slibfoothill_%s.so", folder_length, self.dli_fname, name);
  void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
  return module ? dlsym(module, symbol) : NULL;
}
