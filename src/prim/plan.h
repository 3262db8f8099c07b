// A plan: the steps of one operator call, over numbered slots. It holds no tensor address and
// names no device, and once phase 1 has finished it never changes.
#pragma once

#include <stddef.h>

#include "prim/step.h"

typedef enum {
  FH_SLOT_ARGUMENT,   // a tensor of the caller's
  FH_SLOT_TEMPORARY,  // the device provides it, uninitialised, for the length of a launch
  FH_SLOT_CONSTANT,   // the device provides it, holding `constant`
  FH_SLOT_REPORT,     // steps write it, and the host finds it at `constant` once they have ended
} fh_slot_kind;

typedef struct {
  fh_slot_kind kind;
  fh_view view;             // the whole tensor; every step's views of this slot lie within it
  const char *name;         // the parameter's
  int32_t parameter;        // its position among the operator's tensor parameters, or -1
  int32_t list_index;       // its position in a tensor list, or -1
  unsigned access;          // all that the steps do to it; FH_ABSENT if none touches it
  int64_t scratch_offset;   // of a temporary, within the plan's scratch; a multiple of 256
  const fh_step *last_use;  // of a temporary, while they are being packed
  const void *constant;     // dense
  const void *descriptor;   // the aclTensor that an argument came from, which may since have died
  const char *complaint;    // what a fault in this slot means, if that is not a bad index
} fh_slot;

typedef struct fh_plan {
  fh_counted counted;
  const char *name;  // the operator's, for messages and traces alone
  fh_step *steps;    // none when there is nothing to do
  fh_slot *slots;
  int32_t slot_count;
  int64_t scratch_bytes;   // that the temporaries need
  struct fh_group *group;  // whose ranks its collective steps wait for; usually null
} fh_plan;

// Returns a plan with one reference and room for `slot_capacity` slots, or null.
fh_plan *fh_plan_create(const char *name, int32_t slot_capacity);

// Memory that lives as long as the plan, aligned to 16 bytes; null when there is none.
void *fh_plan_allocate(fh_plan *plan, size_t bytes);

// Keeps `object` alive for as long as the plan is. False when there is no memory.
bool fh_plan_hold(fh_plan *plan, fh_counted *object);

static inline void fh_plan_retain(const fh_plan *plan) { fh_retain((fh_counted *)plan); }
static inline void fh_plan_release(const fh_plan *plan) { fh_release((fh_counted *)plan); }

// "self" or "indices[1]".
fh_text fh_slot_name(const fh_slot *slot);

// "indices[0] holds 7 at position 2; ...".
fh_text fh_fault_text(const fh_plan *plan, const fh_fault *fault);
