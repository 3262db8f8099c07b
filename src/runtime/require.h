// The checks that most calls make of their arguments.
#pragma once

#include <stdint.h>

#include "acl/acl_base.h"
#include "device/failure.h"

static inline aclError fh_require(const void *pointer, const char *name) {
  if (pointer) return ACL_SUCCESS;
  fh_reject(ACL_ERROR_INVALID_PARAM, "%s is null", name);
  return ACL_ERROR_INVALID_PARAM;
}

// For enumerations and flags whose values run from 0 to `most`.
static inline aclError fh_require_at_most(int64_t value, int64_t most, const char *name) {
  if (value >= 0 && value <= most) return ACL_SUCCESS;
  fh_reject(ACL_ERROR_INVALID_PARAM, "%s is %lld; wanted 0 to %lld", name, (long long)value,
            (long long)most);
  return ACL_ERROR_INVALID_PARAM;
}
