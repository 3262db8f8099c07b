// The calls that start and end the runtime.
#include <stdatomic.h>
#include <stdio.h>

#include "acl/acl_rt.h"
#include "device/failure.h"
#include "foothill/foothill.h"
#include "runtime/init.h"
#include "runtime/observer.h"

static atomic_bool has_had_init;  // from the program, and not undone

// The configuration file sets up dumps and profiling on an NPU, and is not read.
aclError aclInit(const char *configPath) {
  (void)configPath;
  fh_set_call(__func__);
  aclError status = fh_initialize();
  if (!status && atomic_exchange(&has_had_init, true)) fh_note_misuse(FH_MISUSE_SECOND_INIT, NULL);
  // The cause is one that no NPU has, and most programs print only the code.
  if (status) fprintf(stderr, "foothill: %s\n", fh_error_text());
  return status;
}

aclError foothillInit(void) {
  fh_set_call("aclInit");
  return fh_initialize();
}

aclError aclFinalize(void) {
  fh_set_call(__func__);
  has_had_init = false;
  return fh_finalize(true, NULL);
}

aclError aclFinalizeReference(uint64_t *refCount) {
  fh_set_call(__func__);
  has_had_init = false;
  return fh_finalize(false, refCount);
}
