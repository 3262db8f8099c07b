#include "check/launch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "check/dtypes.h"
#include "check/handles.h"
#include "check/overlap.h"
#include "prim/collective.h"
#include "prim/copy.h"

// For the launch being checked; they only grow.
static struct {
  fh_use *by_slot;         // `argument` is null for a slot that is not the program's memory
  const fh_use **touched;  // the others
  char **bases;
  size_t touched_count, capacity;
} operands;

static void make_room(size_t slots) {
  if (slots <= operands.capacity) return;
  operands.capacity = slots;
  operands.by_slot = fh_check_need(reallocarray(operands.by_slot, slots, sizeof(fh_use)));
  operands.touched = fh_check_need(reallocarray(operands.touched, slots, sizeof(fh_use *)));
  operands.bases = fh_check_need(reallocarray(operands.bases, slots, sizeof(char *)));
}

static bool is_host_memory(const fh_allocation *allocation) {
  return !allocation || (allocation->kind == FH_RANGE_PINNED && !allocation->freed);
}

static void report_host_memory(const fh_job *job, const fh_use *use, fh_finding_kind kind) {
  fh_finding finding = fh_finding_for(job, use, kind, "use memory from aclrtMalloc");
  finding.other = use->allocation ? use->allocation->allocated : NULL;
  finding.other_label = "it was allocated";
  fh_report_finding(&finding, "%s is %s host memory, which an operator cannot reach",
                    fh_use_text(use).text, use->allocation ? "pinned" : "ordinary");
}

static void check_descriptor(const fh_job *job, const fh_use *use) {
  const void *descriptor = use->slot->descriptor;
  if (!descriptor || fh_handle_object(FH_HANDLE_TENSOR, descriptor, NULL, NULL)) return;
  fh_finding finding =
      fh_finding_for(job, use, FH_USE_AFTER_FREE,
                     "destroy it after phase 2; no source says that phase 1 copies it");
  finding.severity = FH_WARNING;
  finding.other = fh_where_destroyed(use->slot->descriptor);
  finding.other_label = "it was destroyed";
  fh_report_finding(&finding, "the aclTensor of %s was destroyed between the two phases",
                    fh_use_text(use).text);
}

// `foothill.ops` runs on the arrays that it is given, and is no model of a program for an NPU.
static bool takes_arrays(const fh_job *job) {
  return job->stack->python && job->stack->python->is_from_binding;
}

static void check_arguments(fh_job *job) {
  const fh_plan *plan = job->work->launch.plan;
  make_room(plan->slot_count);
  operands.touched_count = 0;
  for (int32_t i = 0; i < plan->slot_count; i++) {
    const fh_slot *slot = &plan->slots[i];
    fh_use *use = &operands.by_slot[i];
    use->argument = NULL;
    use->allocation = NULL;
    if (slot->kind != FH_SLOT_ARGUMENT || !slot->access || !fh_view_count(&slot->view)) continue;
    use->argument = slot->name;
    use->slot = slot;
    use->address = job->work->addresses[i];
    use->allocation = fh_allocation_at(use->address);
    use->region = fh_region_of_view(use->address, &slot->view);
    operands.touched[operands.touched_count++] = use;
    if (is_host_memory(use->allocation) && !takes_arrays(job))
      report_host_memory(job, use, FH_HOST_ACCESS);
    if (use->allocation) fh_check_operand(job, use, i);
    if (job->route != FH_ROUTE_REPLAY) check_descriptor(job, use);
  }
}

static bool check_workspace_size(const fh_job *job, const fh_use *workspace) {
  const uint64_t wanted = job->work->launch.workspace_wanted;
  fh_finding finding = fh_finding_for(job, workspace, FH_BAD_WORKSPACE,
                                      "allocate what this call's GetWorkspaceSize asks for");
  if (!workspace->address) {
    fh_report_finding(&finding, "workspace is null, but phase 1 asked for %" PRIu64 " bytes",
                      wanted);
  } else if (job->work->launch.workspace_size < wanted) {
    fh_report_finding(&finding, "workspaceSize is %" PRIu64 ", but phase 1 asked for %" PRIu64,
                      job->work->launch.workspace_size, wanted);
  } else if (is_host_memory(workspace->allocation)) {
    report_host_memory(job, workspace, FH_BAD_WORKSPACE);
  } else if (fh_check_allocation(job, workspace)) {
    if (fh_is_in_bounds(workspace)) return true;
    finding.other = workspace->allocation->allocated;
    finding.other_label = "it was allocated";
    fh_report_finding(&finding, "%s starts at byte %td of an allocation that is too small for it",
                      fh_use_text(workspace).text,
                      workspace->address - workspace->allocation->address);
  }
  return false;
}

static bool check_workspace_is_apart(const fh_job *job, const fh_use *workspace) {
  for (size_t i = 0; i < operands.touched_count; i++) {
    const fh_use *use = operands.touched[i];
    if (!fh_regions_overlap(&workspace->region, &use->region)) continue;
    const fh_finding finding =
        fh_finding_for(job, workspace, FH_BAD_WORKSPACE,
                       "keep an operand out of the pool until its last launch has been queued");
    fh_report_finding(&finding, "%s overlaps %s", fh_use_text(workspace).text,
                      fh_use_text(use).text);
    return false;
  }
  return true;
}

// An NPU would write all over it, so it counts as a write, and leaves nothing that may be read.
static void check_workspace(const fh_job *job) {
  const uint64_t bytes = job->work->launch.workspace_wanted;
  if (bytes == 0) return;
  const char *address = job->work->launch.workspace;
  const fh_use workspace = {"workspace", NULL, address, fh_allocation_at(address),
                            fh_region_of_rows(address, bytes, 1, bytes)};
  if (!check_workspace_size(job, &workspace) || !check_workspace_is_apart(job, &workspace)) return;
  fh_check_order(job, &workspace, &workspace.region, FH_WRITE);
  if (job->will_run && job->route != FH_ROUTE_CAPTURE) {
    fh_written_set_region(&workspace.allocation->written, &workspace.region, false);
    fh_note_dtype_written(job, &workspace, &workspace.region);
  }
}

static void check_written(const fh_job *job, const fh_use *use, const fh_region *part) {
  const int64_t gap = job->only_moves ? -1 : fh_written_find_gap(&use->allocation->written, part);
  if (gap < 0) return;
  fh_finding finding = fh_finding_for(
      job, use, FH_UNINITIALIZED_READ,
      "write or clear it first; lending memory as a workspace undoes earlier writes");
  const fh_label *tensor = fh_labels_find(&use->allocation->tensors, gap, gap + 1);
  if (job->stack->is_clients) finding.fix = "write it first, or make it with torch.zeros";
  finding.other = fh_origin_of(use->allocation, gap);
  finding.other_label = "it was allocated";
  fh_report_finding(&finding, "%s is read, but nothing has written byte %" PRId64 " of its %s",
                    fh_use_text(use).text,
                    gap - (tensor ? tensor->first : (intptr_t)use->allocation->address),
                    tensor ? "storage" : "allocation");
}

// With FH_PARTLY, the part is a guess that errs on the large side.
static void check_part(const fh_job *job, const fh_use *use, const fh_region *part,
                       unsigned access) {
  fh_check_order(job, use, part, access);
  if (job->route == FH_ROUTE_CAPTURE) return;
  if (access & FH_WRITE) {
    fh_written_set_region(&use->allocation->written, part, true);
    fh_note_dtype_written(job, use, part);
  } else if (!(access & FH_PARTLY)) {
    check_written(job, use, part);
    fh_check_dtype_read(job, use, part);
  }
}

// Gathers equal parts that lie evenly spaced into one region.
typedef struct {
  const fh_job *job;
  const fh_use *use;
  unsigned access;
  fh_region first;
  int64_t stride, count;
} part_series;

static void end_series(part_series *series) {
  if (series->count == 0) return;
  const fh_region all = fh_region_repeated(&series->first, series->stride, series->count);
  check_part(series->job, series->use, &all, series->access);
}

static void add_part(void *context, const fh_view *view) {
  part_series *series = context;
  if (fh_view_count(view) == 0) return;
  const fh_region part = fh_region_of_view(series->use->address, view);
  if (series->count > 0 && fh_regions_congruent(&series->first, &part)) {
    const int64_t distance = part.begin - series->first.begin;
    if (series->count == 1) series->stride = distance;
    if (distance == series->stride * series->count) {
      series->count++;
      return;
    }
  }
  end_series(series);
  series->first = part;
  series->count = 1;
}

// Not if an earlier step of the same launch has yet to compute them.
static bool can_read_indices(const fh_job *job, const fh_step *step) {
  if (!job->will_run || !job->is_data_ready || !fh_primitives[step->prim].footprint) return false;
  for (int i = 0; i < step->operand_count; i++) {
    const fh_operand *operand = &step->operands[i];
    if (operand->access != FH_READ || fh_dtype_is_float(operand->view.dtype)) continue;
    if (job->work->launch.plan->slots[operand->view.slot].access & FH_WRITE) return false;
  }
  return true;
}

static void check_step_operand(const fh_job *job, const fh_step *step, int index, unsigned kind) {
  const fh_operand *operand = &step->operands[index];
  if (!(operand->access & kind)) return;
  const fh_use *use = &operands.by_slot[operand->view.slot];
  if (!use->allocation || fh_view_count(&operand->view) == 0) return;
  if ((operand->access & FH_PARTLY) && can_read_indices(job, step)) {
    part_series series = {job, use, kind};
    fh_primitives[step->prim].footprint(step, index, operands.bases, add_part, &series);
    end_series(&series);
    return;
  }
  // A replay is judged with its indices in hand, so a capture need not guess.
  if ((operand->access & FH_PARTLY) && job->route == FH_ROUTE_CAPTURE) return;
  const fh_region whole = fh_region_of_view(use->address, &operand->view);
  check_part(job, use, &whole, kind | (operand->access & FH_PARTLY));
}

// PyTorch pads, clones and gathers tensors that are not yet wholly written, as C would by
// aclrtMemcpy.
static bool only_moves(const fh_job *job, const fh_step *step) {
  if (!job->stack->is_clients) return false;
  if (step->prim == FH_PRIM_COLLECTIVE) {
    return ((const fh_collective_params *)step->params)->pattern == FH_ALL_GATHER;
  }
  return step->prim == FH_PRIM_COPY &&
         operands.by_slot[fh_view_of(step, FH_COPY_TO)->slot].allocation;
}

// The copy is no better than its source. Any but a dense one counts as written.
static void carry_written(const fh_step *copy) {
  const fh_view *to = fh_view_of(copy, FH_COPY_TO), *from = fh_view_of(copy, FH_COPY_FROM);
  const fh_use *target = &operands.by_slot[to->slot], *source = &operands.by_slot[from->slot];
  if (!source->allocation || !fh_view_is_dense(to) || !fh_view_is_dense(from)) return;
  const fh_span written = fh_view_span(to);
  fh_written_copy(&target->allocation->written, (intptr_t)target->address + written.begin,
                  &source->allocation->written,
                  (intptr_t)source->address + fh_view_span(from).begin,
                  written.end - written.begin);
}

static void check_steps(fh_job *job) {
  const fh_plan *plan = job->work->launch.plan;
  for (int32_t i = 0; job->is_data_ready && i < plan->slot_count; i++) {
    const fh_slot *slot = &plan->slots[i];
    operands.bases[i] =
        slot->kind == FH_SLOT_ARGUMENT ? job->work->memory[i] : (char *)slot->constant;
  }
  for (const fh_step *step = plan->steps; step; step = step->next) {
    job->only_moves = only_moves(job, step);
    for (int i = 0; i < step->operand_count; i++) check_step_operand(job, step, i, FH_READ);
    for (int i = 0; i < step->operand_count; i++) check_step_operand(job, step, i, FH_WRITE);
    if (job->only_moves && step->prim == FH_PRIM_COPY && job->route != FH_ROUTE_CAPTURE)
      carry_written(step);
  }
}

void fh_check_launch(fh_job *job) {
  const bool is_refused = !job->will_run;
  if (job->route != FH_ROUTE_CAPTURE) fh_count_launch();
  check_arguments(job);
  if (is_refused) return;
  if (job->route != FH_ROUTE_REPLAY) {
    fh_check_overlaps(job, operands.touched, operands.touched_count);
  }
  check_workspace(job);
  check_steps(job);
}
