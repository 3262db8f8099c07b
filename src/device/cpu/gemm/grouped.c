// Where there are groups enough, their products share one loop: a thread then reads whole weights,
// and waits for the others once. Otherwise they take turns, and each shares out its own work.
#include "prim/grouped.h"

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/gemm/dot.h"
#include "device/cpu/gemm/job.h"
#include "device/cpu/scratch.h"

enum { FEWEST_TOGETHER = 4, MOST_TOGETHER = 256 };

typedef struct {
  int count;
  double nanoseconds;
  int64_t first_task[MOST_TOGETHER + 1];
  fh_gemm_job jobs[MOST_TOGETHER];
} company;
_Static_assert(sizeof(company) <= FH_SHARED_SCRATCH_BYTES, "the jobs must fit");

static void multiply(void *context, int64_t begin, int64_t end, void *scratch) {
  company *all = context;
  for (int i = 0; i < all->count && all->first_task[i] < end; i++) {
    const int64_t first = all->first_task[i], after = all->first_task[i + 1];
    if (after <= begin) continue;
    fh_gemm_multiply_blocks(&all->jobs[i], fh_max(begin, first) - first, fh_min(end, after) - first,
                            scratch);
  }
}

static void clear(company *all) {
  all->count = 0;
  all->nanoseconds = 0;
  all->first_task[0] = 0;
}

static void run_company(company *all) {
  const int64_t tasks = all->first_task[all->count];
  if (tasks > 0)
    fh_parallel_for(tasks, fh_grain_for(all->nanoseconds / (double)tasks), multiply, all);
  clear(all);
}

static void run_together(const fh_step *step, const fh_cpu_context *context, int64_t busy) {
  company *all = context->shared_scratch;
  clear(all);
  for (int64_t group = 0; group < fh_group_count(step); group++) {
    fh_group_step found;
    if (!fh_find_group(step, group, context->bases, &found)) continue;
    if (fh_cpu_gemm_by_dots(&found.step, context)) continue;
    const int i = all->count++;
    const double each = fh_gemm_prepare(&all->jobs[i], &found.step, context, busy);
    const int64_t tasks = fh_gemm_task_count(&all->jobs[i]);
    all->first_task[i + 1] = all->first_task[i] + tasks;
    all->nanoseconds += each * (double)tasks;
    if (all->count == MOST_TOGETHER) run_company(all);
  }
  run_company(all);
}

static void run(const fh_step *step, const fh_cpu_context *context) {
  const fh_grouped_params *params = step->params;
  fh_group_step found;
  int64_t busy = 0;
  for (int64_t group = 0; group < fh_group_count(step); group++) {
    busy += fh_find_group(step, group, context->bases, &found);
  }
  const bool is_quant = params->product == FH_PRIM_QUANT_GEMM;
  if (busy >= FEWEST_TOGETHER && !is_quant) return run_together(step, context, busy);
  const fh_cpu_driver *driver = is_quant                              ? &fh_cpu_quant_gemm
                                : params->product == FH_PRIM_INT_GEMM ? &fh_cpu_int_gemm
                                                                      : &fh_cpu_gemm;
  for (int64_t group = 0; group < fh_group_count(step); group++) {
    if (fh_find_group(step, group, context->bases, &found)) driver->run(&found.step, context);
  }
}

const fh_cpu_driver fh_cpu_grouped = {run};
