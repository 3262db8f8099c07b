// What sources say of an operator on some chips, generated from the `rule` entries of the schemas.
#pragma once

#include "base/chip.h"

typedef enum {
  FH_RULE_HAS,       // the chips have the operator
  FH_RULE_LACKS,     // they do not
  FH_RULE_DTYPES,    // they have it, and `values` holds all the dtypes of a parameter
  FH_RULE_NO_DTYPE,  // `values` holds dtypes that the parameter cannot have
  FH_RULE_RANKS,     // `values` has a bit for each rank that it can have
  FH_RULE_SIZE,      // its last axis has a size from `least` to `most`, and a multiple of `values`
} fh_rule_kind;

// An operator's rules end with one that has no chips.
typedef struct {
  fh_chips chips;
  fh_rule_kind kind;
  const char *text, *source;
  bool refuses;  // or else a call that breaks it is only doubtful
  int32_t parameter;
  uint64_t values;
  int64_t least, most;
} fh_chip_rule;

// The rules for a whole chip, whatever the operator. FP8 came with the 950.
static inline bool fh_chip_lacks_dtype(fh_chips family, fh_dtype dtype) {
  const fh_dtype_set fp8s = FH_FP8S | FH_DT(FLOAT8_E8M0) | FH_DT(HIFLOAT8);
  return fh_dtype_in(dtype, fh_chip_missing_dtypes(family) | (family == FH_CHIP_950 ? 0 : fp8s));
}

static inline bool fh_rule_vouches(const fh_chip_rule *rule) {
  return rule->kind == FH_RULE_HAS || rule->kind == FH_RULE_DTYPES;
}
