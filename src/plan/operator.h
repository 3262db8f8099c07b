// What an operator accepts, as data, generated from its schema.
#pragma once

#include "aclnn/aclnn_base.h"
#include "base/dtype.h"
#include "plan/chip_rule.h"

// A parameter's role.
enum {
  FH_IN = 1 << 0,
  FH_OUT = 1 << 1,
  FH_IN_OUT = FH_IN | FH_OUT,
  FH_OPTIONAL = 1 << 2,
  FH_LIST = 1 << 3,
  FH_WEIGHT = 1 << 4,   // may be plain strided data under the FRACTAL_NZ label
  FH_REFUSED = 1 << 5,  // an option that is not implemented: anything but null is an error
  FH_SIZED = 1 << 6,    // an output whose true shape only its launch finds
};

typedef struct {  // NOLINT(clang-analyzer-optin.performance.Padding): the order reads best
  const char *name;
  unsigned role;
  fh_dtype_set dtypes;
  unsigned ranks;  // a bit for each; 0 allows any
} fh_parameter;

typedef struct {
  const char *name;
  // The tensor and tensor-list parameters in the prototype's order, ending with {0}.
  const fh_parameter *parameters;
  const fh_chip_rule *rules;  // may be null
} fh_operator;
