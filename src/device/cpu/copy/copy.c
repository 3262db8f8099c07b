#include "prim/copy.h"

#include "device/cpu/copy/copier.h"
#include "device/cpu/driver.h"
#include "device/cpu/streaming.h"

static bool same_strides(const fh_view *a, const fh_view *b) {
  for (int axis = 0; axis < a->rank; axis++) {
    if (a->shape[axis] > 1 && a->stride[axis] != b->stride[axis]) return false;
  }
  return true;
}

static void run_copy(const fh_step *step, const fh_cpu_context *context) {
  const fh_view *to = &step->operands[FH_COPY_TO].view, *from = &step->operands[FH_COPY_FROM].view;
  fh_copy_job job;
  job.to = fh_view_data(to, context->bases);
  job.from = fh_view_data(from, context->bases);
  if (job.to == job.from && same_strides(to, from)) return;
  fh_copier_init_views(&job.copier, to, from,
                       (fh_distinct_bytes(to) + fh_distinct_bytes(from)) / 2);
  fh_copy_in_parallel(&job);
}

const fh_cpu_driver fh_cpu_copy = {run_copy};
