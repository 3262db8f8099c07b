#include "check/overlap.h"

#include <stdlib.h>

// A long list of interleaved views would otherwise take quadratic time.
enum { MAX_PAIRS = 1 << 20 };

static bool is_output(const fh_use *use) { return use->slot->access & FH_WRITE; }

// Whether the n-th elements of the two are the same bytes, for every n.
static bool is_same_view(const fh_use *a, const fh_use *b) {
  const fh_view *view = &a->slot->view, *other = &b->slot->view;
  fh_view reshaped;
  if (a->region.begin != b->region.begin ||
      fh_dtype_bits(view->dtype) != fh_dtype_bits(other->dtype) ||
      !fh_view_reshape(other, view->rank, view->shape, &reshaped)) {
    return false;
  }
  for (int axis = 0; axis < view->rank; axis++) {
    if (view->shape[axis] > 1 && view->stride[axis] != reshaped.stride[axis]) return false;
  }
  return true;
}

static bool works_in_place(const fh_plan *plan, const fh_slot *output, const fh_slot *input) {
  for (const fh_step *step = plan->steps; step; step = step->next) {
    bool writes_output = false, needs_input = false;
    for (int i = 0; i < step->operand_count; i++) {
      const fh_operand *operand = &step->operands[i];
      const fh_slot *slot = &plan->slots[operand->view.slot];
      writes_output |= (operand->access & FH_WRITE) && slot == output;
      needs_input |= (operand->access & FH_READ) && slot == input && !fh_may_overwrite(step, i);
    }
    if (writes_output && needs_input) return false;
  }
  return true;
}

static void check_pair(const fh_job *job, const fh_use *output, const fh_use *other) {
  if (!is_output(output) || !fh_regions_overlap(&output->region, &other->region)) return;
  const bool is_same = is_same_view(output, other);
  if (is_same && !is_output(other) &&
      works_in_place(job->work->launch.plan, output->slot, other->slot)) {
    return;
  }
  const fh_finding finding =
      fh_finding_for(job, output, FH_OVERLAP, "give the output memory of its own");
  fh_report_finding(&finding, "%s %s %s", fh_use_text(output).text,
                    is_same ? "cannot share its memory with" : "partly overlaps",
                    fh_use_text(other).text);
}

static void check_itself(const fh_job *job, const fh_use *use) {
  if (!is_output(use) || !fh_region_overlaps_itself(&use->region)) return;
  const fh_view *view = &use->slot->view;
  const fh_finding finding =
      fh_finding_for(job, use, FH_OVERLAP, "give each element of the output a place of its own");
  fh_report_finding(&finding, "%s has strides %s, and so overlaps itself", fh_use_text(use).text,
                    fh_dims_text(view->rank, view->stride).text);
}

static int compare_starts(const void *left, const void *right) {
  const fh_use *a = *(const fh_use *const *)left, *b = *(const fh_use *const *)right;
  if (a->region.begin != b->region.begin) return a->region.begin < b->region.begin ? -1 : 1;
  return (a > b) - (a < b);
}

void fh_check_overlaps(const fh_job *job, const fh_use **uses, size_t count) {
  if (count > 1) qsort(uses, count, sizeof *uses, compare_starts);
  int64_t pairs = 0;
  for (size_t i = 0; i < count; i++) {
    check_itself(job, uses[i]);
    for (size_t j = i + 1;
         j < count && uses[j]->region.begin < uses[i]->region.end && pairs++ < MAX_PAIRS; j++) {
      const bool first_is_output = is_output(uses[i]);
      check_pair(job, uses[first_is_output ? i : j], uses[first_is_output ? j : i]);
    }
  }
}
