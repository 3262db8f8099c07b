#include "prim/plan.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/arith.h"
#include "base/recycle.h"

// Most plans fit their first block.
enum { BLOCK_BYTES = 8192, ALIGNMENT = 16 };

typedef struct block {
  struct block *next;
  _Alignas(ALIGNMENT) char bytes[];
} block;

typedef struct held {
  struct held *next;
  fh_counted *object;
} held;

typedef struct {
  fh_plan plan;
  held *holds;
  block *later_blocks;
  char *free_space;
  size_t free_bytes;
  _Alignas(ALIGNMENT) char first_block[];
} owning_plan;

static void destroy(fh_counted *counted) {
  owning_plan *owner = (owning_plan *)counted;
  for (const held *each = owner->holds; each; each = each->next) fh_release(each->object);
  while (owner->later_blocks) {
    block *first = owner->later_blocks;
    owner->later_blocks = first->next;
    fh_give_block(first);
  }
  fh_give_block(owner);
}

fh_plan *fh_plan_create(const char *name, int32_t slot_capacity) {
  owning_plan *owner = fh_take_block(BLOCK_BYTES);
  if (!owner) return NULL;
  *owner = (owning_plan){.plan = {{1, destroy}, name},
                         .free_space = owner->first_block,
                         .free_bytes = BLOCK_BYTES - sizeof *owner};
  owner->plan.slots = fh_plan_allocate(&owner->plan, slot_capacity * sizeof(fh_slot));
  if (owner->plan.slots) return &owner->plan;
  fh_give_block(owner);
  return NULL;
}

void *fh_plan_allocate(fh_plan *plan, size_t bytes) {
  owning_plan *owner = (owning_plan *)plan;
  bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if (bytes > owner->free_bytes) {
    const size_t size = fh_round_up((int64_t)(sizeof(block) + bytes), BLOCK_BYTES);
    block *added = fh_take_block(size);
    if (!added) return NULL;
    added->next = owner->later_blocks;
    owner->later_blocks = added;
    owner->free_space = added->bytes;
    owner->free_bytes = size - sizeof *added;
  }
  void *space = owner->free_space;
  owner->free_space += bytes;
  owner->free_bytes -= bytes;
  return space;
}

bool fh_plan_hold(fh_plan *plan, fh_counted *object) {
  owning_plan *owner = (owning_plan *)plan;
  held *added = fh_plan_allocate(plan, sizeof *added);
  if (!added) return false;
  fh_retain(object);
  *added = (held){owner->holds, object};
  owner->holds = added;
  return true;
}

fh_text fh_slot_name(const fh_slot *slot) {
  fh_text out;
  if (slot->list_index < 0) {
    snprintf(out.text, sizeof out.text, "%s", slot->name);
  } else {
    snprintf(out.text, sizeof out.text, "%s[%d]", slot->name, slot->list_index);
  }
  return out;
}

fh_text fh_fault_text(const fh_plan *plan, const fh_fault *fault) {
  static const char *const complaints[] = {
      [FH_FAULT_INDEX] = "out of range for an axis of size",
      [FH_FAULT_WINDOW] = "but the window must start from 0 to",
      [FH_FAULT_LENGTH] = "but the length must be from 0 to",
  };
  const fh_text name = fh_slot_name(&plan->slots[fault->slot]);
  const char *complaint = plan->slots[fault->slot].complaint;
  fh_text out;
  if (complaint) {
    snprintf(out.text, sizeof out.text, "%.160s, at position %" PRId64, complaint, fault->position);
  } else if (fault->kind == FH_FAULT_ROOM) {
    snprintf(out.text, sizeof out.text,
             "the result has %" PRId64 " entries, but %.40s has room for %" PRId64, fault->value,
             name.text, fault->limit);
  } else if (fault->kind == FH_FAULT_COUNT) {
    snprintf(out.text, sizeof out.text,
             "%.40s has %" PRId64 " true elements, but the output's shape needs %" PRId64,
             name.text, fault->value, fault->limit);
  } else if (fault->kind == FH_FAULT_WINDOW && fault->limit < 0) {
    snprintf(out.text, sizeof out.text,
             "no start at position %" PRId64 " of %.40s can fit: the update is %" PRId64
             " longer than its target",
             fault->position, name.text, -fault->limit);
  } else {
    snprintf(out.text, sizeof out.text,
             "%.40s holds %" PRId64 " at position %" PRId64 ", %s %" PRId64, name.text,
             fault->value, fault->position, complaints[fault->kind], fault->limit);
  }
  return out;
}
