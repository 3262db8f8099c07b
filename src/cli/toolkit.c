#include "cli/toolkit.h"

#include <err.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/text.h"

const char *fh_toolkit_root(void) {
  static const char *root;
  if (root == NULL) {
    char *command = realpath("/proc/self/exe", NULL);
    if (command == NULL) err(FH_EXIT_TROUBLE, "cannot find where this command is installed");
    root = dirname(dirname(command));
  }
  return root;
}

char *fh_prepended(const char *name, const char *first) {
  const char *old = getenv(name);
  size_t length = strlen(first);
  if (old == NULL || *old == '\0') return fh_format("%s", first);
  if (strncmp(old, first, length) == 0 && (old[length] == ':' || old[length] == '\0')) {
    return fh_format("%s", old);
  }
  return fh_format("%s:%s", first, old);
}

void fh_toolkit_environment(void (*use)(const char *name, const char *value)) {
  static const struct {
    const char *name, *folder;
  } search_paths[] = {
      {"PATH", "/bin"},
      {"LD_LIBRARY_PATH", "/lib64"},
      {"PKG_CONFIG_PATH", "/lib64/pkgconfig"},
      {"CMAKE_PREFIX_PATH", "/lib64/cmake"},
  };
  const char *root = fh_toolkit_root();
  if (strpbrk(root, ":;") != NULL) {
    errx(FH_EXIT_TROUBLE, "a search path cannot hold the ':' or ';' in %s; move the toolkit", root);
  }
  use("ASCEND_TOOLKIT_HOME", root);
  use("ASCEND_HOME_PATH", root);
  char *operators = fh_format("%s/opp", root);
  use("ASCEND_OPP_PATH", operators);
  free(operators);
  // torch_npu's launching thread would compete with the kernels for cores, and delay its errors.
  if (getenv("TASK_QUEUE_ENABLE") == NULL) use("TASK_QUEUE_ENABLE", "0");
  for (size_t i = 0; i < sizeof search_paths / sizeof search_paths[0]; i++) {
    char *folder = fh_format("%s%s", root, search_paths[i].folder);
    char *value = fh_prepended(search_paths[i].name, folder);
    use(search_paths[i].name, value);
    free(value);
    free(folder);
  }
}
