// An executor: a plan, and the addresses that its next launch will use.
#pragma once

#include "plan/call.h"

// Ends phase 1: hands the plan to a new executor, or releases it and returns the failure.
aclnnStatus fh_call_finish(fh_call *call, uint64_t *workspace_size, aclOpExecutor **executor);

// For an interface of one phase: ends phase 1 and launches the plan once, with no workspace.
fh_status fh_call_launch(fh_call *call, aclrtStream stream);

// Phase 2 of every operator.
aclnnStatus fh_execute(const fh_operator *op, void *workspace, uint64_t workspace_size,
                       aclOpExecutor *executor, aclrtStream stream);
