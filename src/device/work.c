#include "device/work.h"

#include <stdatomic.h>
#include <string.h>

#include "base/recycle.h"

static atomic_size_t pageable_writes;
static _Thread_local bool in_host_function;

static bool copies_pageable(const fh_work *work, int operand) {
  return work->kind == FH_WORK_COPY && work->transfer.pageable[operand];
}

static void stage_source(fh_work *copy, char *staging) {
  fh_transfer *transfer = &copy->transfer;
  const char *source = copy->memory[FH_SOURCE];
  for (size_t row = 0; row < transfer->rows; row++) {
    memcpy(staging + row * transfer->width, source + row * transfer->pitch[FH_SOURCE],
           transfer->width);
  }
  copy->memory[FH_SOURCE] = staging;
  transfer->pitch[FH_SOURCE] = transfer->width;
}

size_t fh_work_staged_bytes(const fh_work *work) {
  return copies_pageable(work, FH_SOURCE) ? work->transfer.width * work->transfer.rows : 0;
}

fh_work *fh_work_keep(const fh_work *work) {
  size_t count = work->operand_count;
  size_t staged = fh_work_staged_bytes(work);
  fh_work *kept = fh_take_block(sizeof *kept + 2 * count * sizeof(void *) + staged);
  if (!kept) return NULL;

  void **addresses = (void **)(kept + 1);
  *kept = *work;
  kept->next = NULL;
  kept->addresses = addresses;
  kept->memory = (char **)(addresses + count);
  for (size_t i = 0; i < count; i++) {
    addresses[i] = work->addresses[i];
    kept->memory[i] = work->memory[i];
  }
  if (staged > 0) stage_source(kept, (char *)(kept->memory + count));
  if (copies_pageable(work, FH_DESTINATION)) pageable_writes++;
  if (work->kind == FH_WORK_LAUNCH) fh_plan_retain(work->launch.plan);
  fh_retain(work->owner);
  return kept;
}

void fh_work_drop(fh_work *kept) {
  if (copies_pageable(kept, FH_DESTINATION)) pageable_writes--;
  if (kept->kind == FH_WORK_LAUNCH) fh_plan_release(kept->launch.plan);
  fh_release(kept->owner);
  fh_give_block(kept);
}

bool fh_pageable_writes_pending(void) { return pageable_writes > 0; }

void fh_call_host_function(void (*function)(void *), void *argument) {
  bool was = in_host_function;
  in_host_function = true;
  function(argument);
  in_host_function = was;
}

bool fh_in_host_function(void) { return in_host_function; }
