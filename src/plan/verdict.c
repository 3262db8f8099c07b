#include "plan/verdict.h"

#include <stdio.h>

#include "base/status.h"
#include "foothill/foothill.h"

static _Thread_local foothillChipVerdict verdict = FOOTHILL_CHIP_NOT_KNOWN;
static _Thread_local char explanation[FH_ERROR_TEXT_BYTES / 2];

void fh_reset_verdict(void) {
  verdict = FOOTHILL_CHIP_LEGAL;
  explanation[0] = '\0';
}

void fh_record_verdict(fh_remark_kind kind, const char *message) {
  const foothillChipVerdict found = kind == FH_REMARK_CHIP_REFUSES    ? FOOTHILL_CHIP_REFUSED
                                    : kind == FH_REMARK_CHIP_DOUBTFUL ? FOOTHILL_CHIP_DOUBTFUL
                                    : kind == FH_REMARK_CHIP_UNKNOWN  ? FOOTHILL_CHIP_NOT_KNOWN
                                                                      : FOOTHILL_CHIP_LEGAL;
  if (found <= verdict) return;
  verdict = found;
  snprintf(explanation, sizeof explanation, "%s", message);
}

void fh_withdraw_verdict(void) {
  if (verdict == FOOTHILL_CHIP_REFUSED) return;
  verdict = FOOTHILL_CHIP_NOT_KNOWN;
  snprintf(explanation, sizeof explanation, "the call fails in Foothill, whatever the chip");
}

foothillChipVerdict foothillGetChipVerdict(const char **reason) {
  if (reason) *reason = explanation;
  return verdict;
}
