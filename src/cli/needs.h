// Which names belong to Ascend's toolkit, and whether Foothill has them.
#pragma once

#include "cli/scan.h"

typedef enum {
  FH_NEEDS_NOTHING,
  FH_NEEDS_FUNCTION,
  FH_NEEDS_NAME,  // a type, a constant or a function: a use that is no call does not say which
  FH_NEEDS_HEADER,
  FH_NEEDS_COMPONENT,  // a part of the toolkit that Foothill does not imitate at all
  FH_NEEDS_TORCH_NPU,
} fh_need;

extern const char *const fh_need_names[];

// For a component, `*name` becomes the component's, and for a header its path in the toolkit.
fh_need fh_need_for(const char **name, fh_mention mention);

// The component that a file of this name is for, or null.
const char *fh_component_of_file(const char *path);

bool fh_is_exported(const char *name);
bool fh_has_header(const char *name);
bool fh_serves_torch_npu(const char *function);
