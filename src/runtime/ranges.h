// The one table through which device addresses become usable ones.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "acl/acl_base.h"
#include "base/counted.h"
#include "device/device.h"

typedef enum fh_range_kind {
  FH_RANGE_DEVICE,      // aclrtMalloc
  FH_RANGE_PINNED,      // aclrtMallocHost
  FH_RANGE_REGISTERED,  // aclrtHostRegister
  FH_RANGE_RESERVED,    // aclrtReserveMemAddress
} fh_range_kind;

typedef struct fh_mapping {
  struct fh_mapping *next;  // at a higher offset
  size_t offset, bytes;
  int device;
  fh_counted *physical;
} fh_mapping;

// A graph that refers to a range keeps it, and its memory, after the program has freed it.
typedef struct fh_range {
  fh_counted counted;
  fh_range_kind kind;
  int device;
  char *address;   // what the program was given
  char *memory;    // what the device uses: `address`, unless an observer has separated them
  size_t bytes;    // what the program asked for
  fh_block block;  // what the backend gave; block.bytes are usable at `address` and at `memory`
  fh_mapping *mappings;  // of a reserved range
  void *observer_data;
} fh_range;

static inline bool fh_range_is_on_device(const fh_range *range) {
  return range->kind == FH_RANGE_DEVICE || range->kind == FH_RANGE_RESERVED;
}

// The usable addresses round one address: an allocation with its slack, or a run of mappings that
// lie end to end. It is empty at an unmapped address of a reserved range.
typedef struct fh_extent {
  fh_range *range;  // not retained: valid until the program frees it
  uintptr_t first, end;
  uintptr_t to_memory;  // add to an address, to get what the device uses
  int device;
} fh_extent;

// False if no range holds the address. A repeated look-up takes no lock.
bool fh_range_find(const void *address, fh_extent *extent);
// The extent, within a range that may have left the table, round `address`.
fh_extent fh_range_extent(fh_range *range, const void *address);

// Null if memory ran out. The caller fills in the block, and adds it to the table.
fh_range *fh_range_create(fh_range_kind kind, int device, size_t bytes,
                          void (*destroy)(fh_counted *));
// Shows the range to the observer and enters it. The table takes over the caller's reference, even
// on failure.
aclError fh_range_add(fh_range *range);
// Takes the range of this kind that starts at `address` out of the table, and hands over its
// reference. Fails with a message about the argument `name` if there is none, or if it has
// mappings.
aclError fh_range_remove(const void *address, fh_range_kind kind, const char *name,
                         fh_range **range);
// Every range's destructor ends with this.
void fh_range_delete(fh_range *range);

// `mapping->offset` is set from `address`. Fails unless the bytes are reserved and not yet mapped.
aclError fh_range_add_mapping(const void *address, fh_mapping *mapping, fh_range **range);
aclError fh_range_remove_mapping(const void *address, fh_mapping **mapping, fh_range **range);

// Changes whenever an address may have lost its meaning.
uint64_t fh_ranges_version(void);

// Held across a fork.
void fh_ranges_lock(void);
void fh_ranges_unlock(void);
