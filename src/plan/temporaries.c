// Walks the steps, placing each temporary at its first use in the smallest gap that holds it, and
// giving its bytes back after its last.
#include "plan/temporaries.h"

#include "base/arith.h"

// A further gap is forgotten, which wastes it but keeps the time linear.
enum { MOST_GAPS = 32, ALIGNMENT = 256 };

typedef struct {
  fh_span gaps[MOST_GAPS];
  int gap_count;
  int64_t top;  // of the bytes in use
} layout;

static int64_t size_of(fh_span span) { return span.end - span.begin; }

static int64_t take(layout *space, int64_t bytes) {
  fh_span *best = NULL;
  for (fh_span *gap = space->gaps; gap < space->gaps + space->gap_count; gap++) {
    if (size_of(*gap) >= bytes && (!best || size_of(*gap) < size_of(*best))) best = gap;
  }
  if (!best) {
    const int64_t offset = space->top;
    if (!fh_add_fits(offset, bytes, &space->top)) space->top = INT64_MAX;
    return offset;
  }
  const int64_t offset = best->begin;
  best->begin += bytes;
  if (size_of(*best) == 0) *best = space->gaps[--space->gap_count];
  return offset;
}

static void give_back(layout *space, fh_span freed) {
  for (int i = space->gap_count - 1; i >= 0; i--) {
    const fh_span gap = space->gaps[i];
    if (gap.end != freed.begin && gap.begin != freed.end) continue;
    freed = (fh_span){fh_min(gap.begin, freed.begin), fh_max(gap.end, freed.end)};
    space->gaps[i] = space->gaps[--space->gap_count];
  }
  if (freed.end == space->top) {
    space->top = freed.begin;
  } else if (space->gap_count < MOST_GAPS) {
    space->gaps[space->gap_count++] = freed;
  }
}

static fh_slot *temporary_of(fh_plan *plan, const fh_operand *operand) {
  fh_slot *slot = operand->access ? &plan->slots[operand->view.slot] : NULL;
  return slot && slot->kind == FH_SLOT_TEMPORARY ? slot : NULL;
}

static int64_t bytes_of(const fh_slot *slot) {
  return fh_round_up(fh_max(fh_view_span(&slot->view).end, 1), ALIGNMENT);
}

void fh_pack_temporaries(fh_plan *plan) {
  for (const fh_step *step = plan->steps; step; step = step->next) {
    for (int i = 0; i < step->operand_count; i++) {
      fh_slot *slot = temporary_of(plan, &step->operands[i]);
      if (!slot) continue;
      slot->last_use = step;
      slot->scratch_offset = -1;
    }
  }
  layout space = {.gap_count = 0};
  for (const fh_step *step = plan->steps; step; step = step->next) {
    for (int i = 0; i < step->operand_count; i++) {
      fh_slot *slot = temporary_of(plan, &step->operands[i]);
      if (slot && slot->scratch_offset < 0) slot->scratch_offset = take(&space, bytes_of(slot));
    }
    plan->scratch_bytes = fh_max(plan->scratch_bytes, space.top);
    if (space.top == INT64_MAX) return;  // no device has that much
    for (int i = 0; i < step->operand_count; i++) {
      fh_slot *slot = temporary_of(plan, &step->operands[i]);
      if (!slot || slot->last_use != step) continue;
      slot->last_use = NULL;
      give_back(&space, (fh_span){slot->scratch_offset, slot->scratch_offset + bytes_of(slot)});
    }
  }
}
