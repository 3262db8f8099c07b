// The findings that need several ranks. HCCL's coordinator makes them; this gives them their lines.
#pragma once

#include "check/stack.h"
#include "hccl/observer.h"

extern const fh_hccl_observer fh_check_hccl_observer;

// Says where the work that this thread is about to run was queued. It needs no lock.
void fh_running_work_from(const fh_stack *stack);
