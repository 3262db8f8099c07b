// What the checker knows of each allocation, live or recently freed.
//
// The program gets addresses of the checker's own, and the device works through others. Those of
// device memory cannot be read at all, and those of pinned memory are guarded page by page. They
// are not handed out again until long after a free.
#pragma once

#include "check/history.h"
#include "check/labels.h"
#include "check/written.h"
#include "runtime/ranges.h"

// A stretch of a reservation that is, or once was, mapped.
typedef struct fh_stretch {
  struct fh_stretch *next;  // at a higher address
  int64_t first, end;
  int device;
  const fh_stack *unmapped;  // null while it is mapped
} fh_stretch;

typedef struct fh_allocation {
  uintptr_t first, end;  // every address that is taken to mean it, slack included
  fh_range_kind kind;
  int device;
  char *address, *memory;
  size_t bytes, block_bytes;
  const char *allocator;
  const fh_stack *allocated, *freed;
  uint64_t resets;    // of its device, when it was made
  bool is_inherited;  // through a fork
  bool is_exposed;    // the host has been caught touching it, and now may
  fh_written written;
  fh_labels *dtypes, *tensors;  // see dtypes.h and tensors.h
  fh_history *history;
  fh_stretch *stretches;
  struct fh_guard *guard;
  struct fh_allocation *next_freed;
} fh_allocation;

static inline bool fh_is_device_memory(const fh_allocation *allocation) {
  return allocation->kind == FH_RANGE_DEVICE || allocation->kind == FH_RANGE_RESERVED;
}

// Where the client made the tensor at this address, or else where the whole was allocated.
static inline const fh_stack *fh_origin_of(const fh_allocation *allocation, int64_t address) {
  const fh_label *tensor = fh_labels_find(&allocation->tensors, address, address + 1);
  return tensor ? tensor->stack : allocation->allocated;
}

// The table of allocations, whose addresses do not overlap. The caller owns its members.
void fh_allocation_enter(fh_allocation *allocation);
void fh_allocation_remove(fh_allocation *allocation);
bool fh_overlaps_an_allocation(const fh_allocation *candidate);
fh_allocation *fh_allocation_at(const void *address);  // null for the program's own memory
void fh_visit_allocations(void (*visit)(fh_allocation *allocation));

// Walks a reservation's bytes [first, end). Returns true if all are mapped, with `*stretch` the
// last one crossed; otherwise `*stretch` is the unmapped one that is met first, or null for a hole.
bool fh_is_mapped(const fh_allocation *reservation, int64_t first, int64_t end,
                  const fh_stretch **stretch);
