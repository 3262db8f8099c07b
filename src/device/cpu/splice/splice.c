// The splice driver. Entries run side by side only when their targets cannot overlap; otherwise
// they run in order, and threads share each one.
#include "prim/splice.h"

#include <stdlib.h>

#include "base/arith.h"
#include "device/cpu/copy/copier.h"
#include "device/cpu/driver.h"
#include "device/cpu/pool.h"

enum { MIN_SHARED_BYTES = 128 << 10 };

typedef struct {
  const fh_step *step;
  char *const *bases;
  int64_t bytes;  // all entries together
} splice_job;

// One entry's copy. Entries tend to be alike, so the copier is kept from one to the next.
typedef struct {
  fh_copy_job copy;
  const fh_view *layout;
  int64_t length;
} entry_copy;

static bool same_layout(const fh_view *a, const fh_view *b) {
  if (a->rank != b->rank) return false;
  for (int axis = 0; axis < a->rank; axis++) {
    if (a->shape[axis] != b->shape[axis] || a->stride[axis] != b->stride[axis]) return false;
  }
  return true;
}

static int64_t window_bytes(const fh_step *step, const fh_window *window) {
  const fh_view *target = &step->operands[window->target].view;
  int64_t bytes = window->length * fh_dtype_size(target->dtype);
  for (int axis = 0; axis < target->rank; axis++) {
    if (axis != window->axis) bytes *= target->shape[axis];
  }
  return bytes;
}

// False if the entry has nothing to copy.
static bool prepare_entry(const splice_job *job, int64_t entry, entry_copy *prepared) {
  fh_fault already_reported;
  const fh_window window = fh_splice_window(job->step, entry, job->bases, &already_reported);
  const fh_view *target = &job->step->operands[window.target].view;
  const fh_view *updates = &job->step->operands[FH_SPLICE_UPDATES].view;
  if (window.length == 0) return false;
  if (window.length != prepared->length || !same_layout(target, prepared->layout)) {
    fh_view to, from;
    fh_splice_views(job->step, entry, &window, &to, &from);
    if (fh_view_count(&to) == 0) return false;
    fh_copier_init_views(&prepared->copy.copier, &to, &from, job->bytes);
    prepared->layout = target;
    prepared->length = window.length;
  }
  const int width = fh_dtype_size(target->dtype);
  prepared->copy.to =
      fh_view_data(target, job->bases) + window.start * target->stride[window.axis] * width;
  prepared->copy.from = fh_view_data(updates, job->bases) + entry * updates->stride[0] * width;
  return true;
}

static void copy_entries(const splice_job *job, int64_t begin, int64_t end, bool shares_each) {
  entry_copy prepared;
  prepared.length = 0;
  fh_copy_job *copy = &prepared.copy;
  for (int64_t entry = begin; entry < end; entry++) {
    if (!prepare_entry(job, entry, &prepared)) continue;
    if (shares_each && copy->copier.tile_count > 1) {
      fh_copier_finish(&copy->copier);  // another thread may overwrite what this one streamed
      fh_copy_in_parallel(copy);
    } else {
      fh_copier_run(&copy->copier, copy->to, copy->from, 0, copy->copier.tile_count);
    }
  }
  if (prepared.length > 0) fh_copier_finish(&copy->copier);
}

static void copy_whole_entries(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  copy_entries(context, begin, end, false);
}

static int compare_beginnings(const void *a, const void *b) {
  const int64_t first = ((const fh_span *)a)->begin, second = ((const fh_span *)b)->begin;
  return (first > second) - (first < second);
}

static bool targets_are_disjoint(const fh_step *step, const fh_cpu_context *context) {
  const int count = step->operand_count - FH_SPLICE_FIRST_TARGET;
  fh_span *spans = context->shared_scratch;
  for (int i = 0; i < count; i++) {
    const fh_view *target = &step->operands[FH_SPLICE_FIRST_TARGET + i].view;
    const fh_span span = fh_view_span(target);
    const intptr_t base = (intptr_t)context->bases[target->slot];
    spans[i] = (fh_span){base + span.begin, base + span.end};
  }
  qsort(spans, count, sizeof *spans, compare_beginnings);
  for (int i = 1; i < count; i++) {
    if (spans[i].begin < spans[i - 1].end) return false;
  }
  return true;
}

static void run_splice(const fh_step *step, const fh_cpu_context *context) {
  const int64_t entries = step->operands[FH_SPLICE_UPDATES].view.shape[0];
  splice_job job = {step, context->bases};
  // Backwards, so that the fault that stays is the first.
  for (int64_t entry = entries - 1; entry >= 0; entry--) {
    const fh_window window = fh_splice_window(step, entry, context->bases, context->fault);
    if (!fh_add_fits(job.bytes, window_bytes(step, &window), &job.bytes)) job.bytes = INT64_MAX;
  }
  const int targets = step->operand_count - FH_SPLICE_FIRST_TARGET;
  if (job.bytes >= MIN_SHARED_BYTES && targets >= 4 * fh_thread_count() &&
      targets_are_disjoint(step, context)) {
    const double nanoseconds = (double)job.bytes * FH_COPY_NANOSECONDS_PER_BYTE / (double)entries;
    fh_parallel_for(entries, fh_grain_for(nanoseconds), copy_whole_entries, &job);
  } else {
    copy_entries(&job, 0, entries, true);
  }
}

const fh_cpu_driver fh_cpu_splice = {run_splice};
