#include "check/memory.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/host.h"
#include "check/allocation.h"
#include "check/contexts.h"
#include "check/faults.h"
#include "check/guard.h"
#include "check/pages.h"
#include "check/report.h"
#include "check/table.h"
#include "device/failure.h"

enum { QUARANTINED_ALLOCATIONS = 4096, MAX_ALIGNMENT = 1 << 30 };
static const uint64_t quarantined_bytes_limit = UINT64_C(1) << 37;  // of addresses, not of memory

static fh_table mapped_before;  // physical memory that may hold data

static struct {
  fh_allocation *oldest, **end;
  uint64_t count, bytes;
} quarantine = {.end = &quarantine.oldest};

// The page in front catches a pointer that has been stepped back.
static bool give_own_addresses(fh_allocation *made) {
  const uintptr_t start = (uintptr_t)made->memory;
  const size_t alignment = made->kind == FH_RANGE_RESERVED
                               ? (size_t)fh_min((int64_t)(start & -start), MAX_ALIGNMENT)
                               : fh_page_bytes();
  char *claimed = fh_pages_claim(made->block_bytes + alignment);
  if (!claimed) return false;
  made->first = (uintptr_t)claimed;
  made->end = made->first + made->block_bytes + alignment;
  made->address = (char *)fh_round_up((int64_t)made->first + 1, (int64_t)alignment);
  if (made->kind != FH_RANGE_PINNED) return true;

  made->memory = fh_pages_claim(made->block_bytes);
  if (made->memory && fh_pages_twin(made->address, made->memory, made->block_bytes, 0)) return true;
  if (made->memory) fh_pages_release(made->memory, made->block_bytes);
  fh_pages_release(claimed, made->end - made->first);
  return false;
}

aclError fh_memory_allocating(fh_range *range) {
  fh_allocation fields = {.first = (uintptr_t)range->address,
                          .end = (uintptr_t)range->address + range->bytes,
                          .kind = range->kind,
                          .device = range->device,
                          .address = range->address,
                          .memory = range->memory,
                          .bytes = range->bytes,
                          .block_bytes = range->block.bytes,
                          .allocator = fh_current_call(),
                          .allocated = fh_stack_here(),
                          .resets = fh_resets_before_last_set(range->device)};
  if (range->kind == FH_RANGE_REGISTERED) {
    if (fh_overlaps_an_allocation(&fields)) return ACL_SUCCESS;  // which the runtime will refuse
  } else if (!give_own_addresses(&fields)) {
    return fh_reject(ACL_ERROR_RT_MEMORY_ALLOCATION, "the checker is out of addresses or mappings");
  }
  // The runtime rounds a reservation up, and lets the program map the whole of it.
  if (range->kind == FH_RANGE_RESERVED) fields.bytes = fields.block_bytes;
  if (fh_is_device_memory(&fields))
    fields.written = fh_written_create(fields.address, fields.bytes);

  fh_allocation *made = fh_check_need(malloc(sizeof *made));
  *made = fields;
  fh_allocation_enter(made);
  range->address = made->address;
  range->memory = made->memory;
  range->observer_data = made;
  fh_catch_faults();
  return ACL_SUCCESS;
}

static bool touches(void *region, fh_access *access) {
  return !access->graph && fh_access_conflicts(access, region, true);
}

static void check_not_in_use(const fh_allocation *allocation, const char *address, size_t bytes,
                             const fh_stack *stack) {
  fh_region region = fh_region_of_rows(address, bytes, 1, bytes);
  const fh_access *user = fh_history_find(allocation->history, NULL, &region, touches, &region);
  if (!user) return;
  fh_report_finding(
      &(fh_finding){FH_USE_AFTER_FREE, FH_WARNING, fh_current_call(), .stack = stack,
                    .other = user->stack, .other_label = "the work was queued",
                    .fix = "synchronise the stream first; no source says that this call waits"},
      "%zu bytes are given up while %s, queued on stream %d, may still use them as %s", bytes,
      user->call, user->stream_id, user->argument);
}

void fh_memory_freeing(fh_range *range) {
  fh_allocation *freed = range->observer_data;
  freed->freed = fh_stack_here();
  if (freed->kind != FH_RANGE_RESERVED) {
    check_not_in_use(freed, freed->address, freed->bytes, freed->freed);
  }
  if (fh_is_device_memory(freed)) {
    fh_check_release_after_reset("memory", freed->device, freed->resets, freed->freed);
  }
  fh_guard_drop(freed);
  fh_history_destroy(&freed->history);
  fh_written_destroy(&freed->written);
  if (freed->kind != FH_RANGE_REGISTERED) fh_pages_seal(freed->address, freed->block_bytes);
}

static void forget(fh_allocation *allocation) {
  fh_allocation_remove(allocation);
  if (allocation->kind != FH_RANGE_REGISTERED) {
    fh_pages_release((char *)allocation->first, allocation->end - allocation->first);
  }
  while (allocation->stretches) {
    fh_stretch *stretch = allocation->stretches;
    allocation->stretches = stretch->next;
    free(stretch);
  }
  fh_written_destroy(&allocation->written);
  fh_labels_destroy(&allocation->dtypes);
  fh_labels_destroy(&allocation->tensors);
  free(allocation);
}

static void put_in_quarantine(fh_allocation *freed) {
  const uint64_t share = fh_address_space() / 8;
  const uint64_t most_bytes = share < quarantined_bytes_limit ? share : quarantined_bytes_limit;
  *quarantine.end = freed;
  quarantine.end = &freed->next_freed;
  quarantine.count++;
  quarantine.bytes += freed->block_bytes;
  while (quarantine.oldest != freed &&
         (quarantine.count > QUARANTINED_ALLOCATIONS || quarantine.bytes > most_bytes)) {
    fh_allocation *oldest = quarantine.oldest;
    quarantine.oldest = oldest->next_freed;
    quarantine.count--;
    quarantine.bytes -= oldest->block_bytes;
    forget(oldest);
  }
}

void fh_memory_released(fh_range *range) {
  fh_allocation *released = range->observer_data;
  if (!released) return;
  if (released->kind == FH_RANGE_PINNED) fh_pages_release(released->memory, released->block_bytes);
  if (released->kind == FH_RANGE_DEVICE && released->is_exposed) {
    fh_pages_renew(released->memory, fh_whole_pages(released->bytes));
  }
  if (released->freed && released->kind != FH_RANGE_REGISTERED) {
    put_in_quarantine(released);
  } else {
    forget(released);
  }
}

void fh_memory_bad_free(const void *address) {
  const fh_allocation *allocation = fh_allocation_at(address);
  if (!allocation || !allocation->freed) return;
  fh_report_finding(&(fh_finding){FH_USE_AFTER_FREE, FH_ERROR, fh_current_call(),
                                  .stack = fh_stack_here(), .other = allocation->freed,
                                  .other_label = "it was first freed", .fix = "free it only once"},
                    "the %zu bytes from %s have been freed already", allocation->bytes,
                    allocation->allocator);
}

void fh_memory_new_physical(const void *physical) {
  fh_table_entry *earlier = fh_table_find(&mapped_before, (uintptr_t)physical);
  if (earlier) fh_table_remove(&mapped_before, earlier);
}

void fh_memory_mapped(fh_range *range, const fh_mapping *mapping) {
  fh_allocation *reservation = range->observer_data;
  const int64_t first = (intptr_t)(range->address + mapping->offset);
  const int64_t end = first + (int64_t)mapping->bytes;
  fh_stretch **link = &reservation->stretches;
  while (*link && (*link)->end <= first) link = &(*link)->next;
  while (*link && (*link)->first < end) {
    fh_stretch *replaced = *link;
    *link = replaced->next;
    free(replaced);
  }
  fh_stretch *added = fh_check_need(malloc(sizeof *added));
  *added = (fh_stretch){*link, first, end, mapping->device};
  *link = added;
  const bool may_hold_data = fh_table_enter(&mapped_before, (uintptr_t)mapping->physical)->number++;
  fh_written_set(&reservation->written, first, end, may_hold_data);
  fh_labels_erase(&reservation->dtypes, first, end);
  fh_pages_seal((char *)first, mapping->bytes);
}

void fh_memory_unmapping(fh_range *range, const fh_mapping *mapping) {
  fh_allocation *reservation = range->observer_data;
  char *address = range->address + mapping->offset;
  const fh_stack *stack = fh_stack_here();
  check_not_in_use(reservation, address, mapping->bytes, stack);
  for (fh_stretch *stretch = reservation->stretches; stretch; stretch = stretch->next) {
    if (stretch->first == (intptr_t)address) stretch->unmapped = stack;
  }
  fh_pages_seal(address, mapping->bytes);
}
