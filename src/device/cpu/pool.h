// The thread pool that every stream shares.
#pragma once

#include <stdint.h>

enum {
  // Each thread's private scratch memory: page-aligned, and committed as it is touched.
  FH_SCRATCH_BYTES = 2 << 20,
  // Work cheaper than this, on one thread, is not worth sharing.
  FH_MIN_TASK_NANOSECONDS = 2000,
};

// Does items [begin, end). A result must not depend on where the ranges are cut.
typedef void fh_task(void *context, int64_t begin, int64_t end, void *scratch);

// Covers [0, count) with ranges that are multiples of `grain`, but for the last, and returns when
// all are done. The caller works too. Thread i starts on the i-th share, so loops that are cut
// alike find their data in the same caches; whoever finishes takes from the others. Tasks must not
// wait for one another or start another loop. Call it under fh_cpu_run_plan, or after
// fh_thread_scratch.
void fh_parallel_for(int64_t count, int64_t grain, fh_task *task, void *context);

// The grain for items that each take about this long.
static inline int64_t fh_grain_for(double item_nanoseconds) {
  return (int64_t)(FH_MIN_TASK_NANOSECONDS / (item_nanoseconds + 1e-3)) + 1;
}

// FOOTHILL_NUM_THREADS, or this rank's share of what the affinity mask and the cgroup quota allow.
int fh_thread_count(void);

// Joins the workers; the next loop starts them again. No loop may be running.
void fh_pool_stop(void);
