/* Foothill's own additions. A program that calls them does not link against Huawei's toolkit. */
#ifndef FOOTHILL_FOOTHILL_H
#define FOOTHILL_FOOTHILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

const char *foothillGetVersion(void);

/* As aclInit, but a failure prints nothing. */
aclError foothillInit(void);

/* What the settings came to on this machine. */
typedef struct foothillInfo {
  const char *device;    /* "cpu" or "cuda" */
  const char *isa;       /* the CPU kernels in use */
  const char *bestIsa;   /* the best that this machine can run */
  const char *soc;       /* null when no chip is named */
  const char *lstmGates; /* "igfo" or "ifgo" */
  int32_t threads;
} foothillInfo;

aclError foothillGetInfo(foothillInfo *info);

/* One tensor or tensor-list parameter of an operator. */
typedef struct foothillParameterInfo {
  const char *name;
  uint64_t dtypes; /* bit n: the aclDataType whose value is n */
  int32_t minRank;
  int32_t maxRank;
  bool isInput;
  bool isOutput;
  bool isOptional;
  bool isList;
} foothillParameterInfo;

typedef struct foothillOperatorInfo {
  const char *name;
  const char *prototypeSource; /* where the prototype was seen */
  uint32_t chips;              /* those known to have it; bit n: foothillGetChipFamilyName(n) */
  int32_t parameterCount;
} foothillOperatorInfo;

typedef struct foothillOperatorDetails {
  const char *header;
  const char *prototype; /* of phase 1 */
  const char *summary;
  const char *formOf;    /* the operator of which it is a variant, or its own name */
  const char *cudaRoute; /* "kernels", or "staged" if some of its work runs on the CPU */
  uint32_t lackingChips; /* those said to lack it. Of chips in neither set, nothing is known */
  int32_t chipRuleCount;
} foothillOperatorDetails;

/* What one source says of an operator on some chips. */
typedef struct foothillChipRule {
  const char *text;
  const char *source;
  uint32_t chips;
  bool refuses; /* or else a call that breaks it runs, and the checker warns */
} foothillChipRule;

size_t foothillGetOperatorCount(void);
aclError foothillGetOperatorInfo(size_t index, foothillOperatorInfo *info);
aclError foothillGetOperatorDetails(size_t index, foothillOperatorDetails *info);
aclError foothillGetParameterInfo(size_t index, size_t parameter, foothillParameterInfo *info);
aclError foothillGetChipRule(size_t index, size_t rule, foothillChipRule *info);

/* Null past the last family, and for a value that is no data type. */
const char *foothillGetChipFamilyName(uint32_t family);
const char *foothillGetDataTypeName(aclDataType dataType);

/* Makes phase 1 on this thread judge calls as `soc` would. Null returns to FOOTHILL_SOC. */
aclError foothillSetThreadSoc(const char *soc);

typedef enum foothillChipVerdict {
  FOOTHILL_CHIP_LEGAL = 0,     /* a source says that the chip has it, and no known rule is broken */
  FOOTHILL_CHIP_NOT_KNOWN = 1, /* no source says */
  FOOTHILL_CHIP_DOUBTFUL = 2,  /* it breaks a rule in a client's docs or a user's report */
  FOOTHILL_CHIP_REFUSED = 3,
} foothillChipVerdict;

/* The verdict on this thread's last phase 1 under a named chip; not known if that failed for a
 * reason other than the chip. `reason` may be null; its text lasts until the next phase 1. */
foothillChipVerdict foothillGetChipVerdict(const char **reason);

/* For testing error paths: lets `count` more of the library's own allocations and thread starts
 * succeed, then fails one, or all if `persistent`. A negative count turns it off. Returns how many
 * failed since the last call. */
int64_t foothillFailAllocationAfter(int64_t count, bool persistent);

#ifdef __cplusplus
}
#endif

#endif
