#include "device/cpu/run.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/fp_mode.h"
#include "device/cpu/pool.h"
#include "device/cpu/scratch.h"

enum {
  LINE_BYTES = 64,
  HUGE_PAGE_BYTES = 2 << 20,
  // Beyond this, a launch costs so much more than its page faults that the memory is given back.
  LARGEST_KEPT_ARENA = 256 << 20,
};

static const fh_cpu_driver *const drivers[FH_PRIM_COUNT] = {
#define FH_PRIMITIVE(id, name, ...) [FH_PRIM_##id] = &fh_cpu_##name,
#include "prim/primitives.def"
};

fh_support fh_cpu_supports(const fh_step *step) {
  const fh_cpu_driver *driver = drivers[step->prim];
  if (!driver || (driver->declines && driver->declines(step))) return FH_DECLINES;
  return driver->prepare ? FH_PREPARES : FH_RUNS;
}

aclError fh_cpu_prepare(const fh_step *step, fh_counted **prepared) {
  return drivers[step->prim]->prepare(step, prepared);
}

static fh_status fail_out_of_memory(const fh_plan *plan) {
  return fh_fail(ACL_ERROR_RT_MEMORY_ALLOCATION, plan->name,
                 "out of memory for intermediate results");
}

static fh_status run_prepared(const fh_plan *plan, const fh_step *step, char *const *bases,
                              fh_fault *fault) {
  char *scratch = fh_thread_scratch();
  if (!scratch) return fail_out_of_memory(plan);
  const uint64_t callers_mode = fh_get_fp_mode();
  if (callers_mode != FH_DEFAULT_FP_MODE) fh_set_fp_mode(FH_DEFAULT_FP_MODE);
  aclError status = ACL_SUCCESS;
  const fh_cpu_context context = {bases, scratch + FH_SCRATCH_BYTES, fault, &status};
  drivers[step->prim]->run(step, &context);
  if (callers_mode != FH_DEFAULT_FP_MODE) fh_set_fp_mode(callers_mode);
  return status;
}

fh_status fh_cpu_run_step(const fh_plan *plan, const fh_step *step, char *const *bases,
                          fh_fault *fault) {
  const fh_support support = fh_cpu_supports(step);
  if (support == FH_DECLINES) {
    return fh_fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, plan->name,
                   "the CPU does not implement this use of %s", fh_primitives[step->prim].name);
  }
  fh_step own = *step;
  own.prepared = NULL;
  fh_status status = support == FH_PREPARES ? fh_cpu_prepare(step, &own.prepared) : ACL_SUCCESS;
  if (status == ACL_SUCCESS) status = run_prepared(plan, &own, bases, fault);
  fh_release(own.prepared);
  return status;
}

static void empty(fh_arena *arena) {
  free(arena->block);
  *arena = (fh_arena){0};
}

static int64_t alignment_for(int64_t bytes) {
  return bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : LINE_BYTES;
}

static char *start_of(const fh_arena *arena) {
  return (char *)fh_round_up((intptr_t)arena->block, alignment_for(arena->bytes));
}

// It takes a quarter more, so that work that grows steadily does not renew it at each launch.
static bool grow(fh_arena *arena, int64_t bytes) {
  empty(arena);
  if (bytes < LARGEST_KEPT_ARENA) bytes = fh_min(bytes + bytes / 4, LARGEST_KEPT_ARENA);
  if (!(arena->block = fh_malloc((size_t)bytes + alignment_for(bytes)))) return false;
  arena->bytes = bytes;
  if (bytes >= HUGE_PAGE_BYTES) madvise(start_of(arena), bytes, MADV_HUGEPAGE);
  return true;
}

fh_status fh_cpu_run_plan(const fh_plan *plan, char **bases, fh_arena *arena, fh_fault *fault) {
  fault->kind = FH_FAULT_NONE;
  if (plan->scratch_bytes > arena->bytes && !grow(arena, plan->scratch_bytes)) {
    return fail_out_of_memory(plan);
  }
  for (int i = 0; i < plan->slot_count; i++) {
    const fh_slot *slot = &plan->slots[i];
    if (slot->kind == FH_SLOT_ARGUMENT) continue;
    bases[i] = slot->kind == FH_SLOT_TEMPORARY
                   ? (char *)((uintptr_t)start_of(arena) + slot->scratch_offset)
                   : (char *)slot->constant;
  }

  fh_status status = ACL_SUCCESS;
  for (const fh_step *step = plan->steps;
       step && status == ACL_SUCCESS && fault->kind == FH_FAULT_NONE; step = step->next) {
    status = run_prepared(plan, step, bases, fault);
  }
  if (arena->bytes > LARGEST_KEPT_ARENA) empty(arena);
  return status;
}
