// What the checker can see of phase 1.
#pragma once

#include <stdint.h>

#include "plan/operator.h"
#include "prim/plan.h"

typedef enum {
  FH_REMARK_CHIP_REFUSES,    // the call fails: the named chip does not accept it
  FH_REMARK_CHIP_DOUBTFUL,   // a client's docs or a report give a rule that the call breaks
  FH_REMARK_CHIP_UNKNOWN,    // a chip is named, and no source says whether it accepts the call
  FH_REMARK_DISPUTED,        // sources disagree on what the operator computes
  FH_REMARK_OUTPUT_OVERLAP,  // the call fails: an output repeats an element
} fh_remark_kind;

typedef struct {
  void (*remarked)(const fh_operator *op, fh_remark_kind kind, const char *message);
  // Returns the workspace size that phase 1 is to ask for.
  uint64_t (*planned)(const fh_operator *op, const fh_plan *plan);
} fh_plan_observer;

// Install before other threads call operators.
void fh_observe_plans(const fh_plan_observer *observer);
