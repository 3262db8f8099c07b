#include "runtime/ranges.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "device/failure.h"
#include "runtime/observer.h"

enum { CACHED_EXTENTS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;
static _Atomic uint64_t version = 1;

// Programs keep their tensors in a few large allocations, so a few entries answer nearly
// everything.
typedef struct extent_cache {
  uint64_t version;
  size_t filled;
  fh_extent extents[CACHED_EXTENTS];
} extent_cache;
static _Thread_local extent_cache thread_cache;

static const char *const allocated_by[] = {
    [FH_RANGE_DEVICE] = "aclrtMalloc",
    [FH_RANGE_PINNED] = "aclrtMallocHost",
    [FH_RANGE_REGISTERED] = "aclrtHostRegister",
    [FH_RANGE_RESERVED] = "aclrtReserveMemAddress",
};

void fh_ranges_lock(void) { pthread_mutex_lock(&lock); }
void fh_ranges_unlock(void) { pthread_mutex_unlock(&lock); }
uint64_t fh_ranges_version(void) { return atomic_load_explicit(&version, memory_order_acquire); }

// Ranges that overlap compare equal, so a range of one byte finds the one that holds it.
static int compare_ranges(const void *left, const void *right) {
  const fh_range *a = left, *b = right;
  uintptr_t a_first = (uintptr_t)a->address, b_first = (uintptr_t)b->address;
  if (a_first < b_first) return b_first - a_first >= a->block.bytes ? -1 : 0;
  return a_first - b_first >= b->block.bytes;
}

static fh_range *range_holding(const void *address) {
  fh_range probe = {.address = (char *)address, .block.bytes = 1};
  fh_range **node = tfind(&probe, &tree, compare_ranges);
  return node ? *node : NULL;
}

static void narrow_to_mapped_run(fh_extent *extent, uintptr_t address) {
  uintptr_t base = extent->first, first = base, end = base;
  for (const fh_mapping *mapping = extent->range->mappings; mapping; mapping = mapping->next) {
    if (base + mapping->offset != end) {
      if (address < end) break;
      first = base + mapping->offset;
    }
    if (base + mapping->offset <= address) extent->device = mapping->device;
    end = base + mapping->offset + mapping->bytes;
  }
  bool mapped = first <= address && address < end;
  extent->first = mapped ? first : address;
  extent->end = mapped ? end : address;
}

static fh_extent extent_round(fh_range *range, const void *address) {
  uintptr_t first = (uintptr_t)range->address;
  fh_extent extent = {range, first, first + range->block.bytes, (uintptr_t)range->memory - first,
                      range->device};
  if (range->kind == FH_RANGE_RESERVED) narrow_to_mapped_run(&extent, (uintptr_t)address);
  return extent;
}

fh_extent fh_range_extent(fh_range *range, const void *address) {
  fh_ranges_lock();
  fh_extent extent = extent_round(range, address);
  fh_ranges_unlock();
  return extent;
}

bool fh_range_find(const void *address, fh_extent *extent) {
  extent_cache *cache = &thread_cache;
  uint64_t current = fh_ranges_version();
  if (cache->version != current) {
    cache->version = current;
    cache->filled = 0;
  }
  for (size_t i = 0; i < CACHED_EXTENTS && i < cache->filled; i++) {
    const fh_extent *cached = &cache->extents[i];
    if ((uintptr_t)address - cached->first < cached->end - cached->first) {
      *extent = *cached;
      return true;
    }
  }
  fh_ranges_lock();
  fh_range *range = range_holding(address);
  if (range)
    *extent = cache->extents[cache->filled++ % CACHED_EXTENTS] = extent_round(range, address);
  fh_ranges_unlock();
  return range != NULL;
}

fh_range *fh_range_create(fh_range_kind kind, int device, size_t bytes,
                          void (*destroy)(fh_counted *)) {
  fh_range *range = fh_malloc(sizeof *range);
  if (range)
    *range = (fh_range){.counted = {1, destroy}, .kind = kind, .device = device, .bytes = bytes};
  return range;
}

aclError fh_range_add(fh_range *range) {
  range->address = range->memory = range->block.start;
  aclError status = fh_observer.allocating ? fh_observer.allocating(range) : ACL_SUCCESS;
  if (status == ACL_SUCCESS) {
    fh_ranges_lock();
    fh_range **node = tsearch(range, &tree, compare_ranges);
    if (!node) {
      status = fh_out_of_host_memory();
    } else if (*node != range) {
      status =
          fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                    "the %zu bytes at %p overlap the memory at %p, from %s", range->bytes,
                    (void *)range->address, (void *)(*node)->address, allocated_by[(*node)->kind]);
    }
    fh_ranges_unlock();
  }
  if (status != ACL_SUCCESS) fh_release(&range->counted);
  return status;
}

static aclError check_removal(const fh_range *range, const void *address, fh_range_kind kind,
                              const char *name) {
  if (!range) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                     "%s is %p, which is not from %s, or has been freed already", name, address,
                     allocated_by[kind]);
  }
  if (range->kind != kind) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID, "%s is %p, which is from %s; wanted one from %s",
                     name, address, allocated_by[range->kind], allocated_by[kind]);
  }
  if (range->address != address) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                     "%s is %p, %td bytes into an allocation; wanted its start, %p", name, address,
                     (const char *)address - range->address, (void *)range->address);
  }
  if (range->mappings) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                     "%s still has memory mapped at %p; call aclrtUnmapMem first", name,
                     (void *)(range->address + range->mappings->offset));
  }
  return ACL_SUCCESS;
}

aclError fh_range_remove(const void *address, fh_range_kind kind, const char *name,
                         fh_range **range) {
  fh_ranges_lock();
  *range = range_holding(address);
  bool known = *range != NULL;
  aclError status = check_removal(*range, address, kind, name);
  if (status == ACL_SUCCESS) {
    tdelete(*range, &tree, compare_ranges);
    version++;
  }
  fh_ranges_unlock();
  if (!known) fh_note_misuse(FH_MISUSE_UNKNOWN_ADDRESS, address);
  if (fh_observer.freeing && status == ACL_SUCCESS) fh_observer.freeing(*range);
  return status;
}

void fh_range_delete(fh_range *range) {
  if (fh_observer.released) fh_observer.released(range);
  free(range);
}

static aclError link_mapping(fh_range *range, const void *address, fh_mapping *mapping) {
  if (!range || range->kind != FH_RANGE_RESERVED) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                     "virPtr is %p; wanted an address from aclrtReserveMemAddress", address);
  }
  mapping->offset = (size_t)((const char *)address - range->address);
  if (mapping->bytes > range->block.bytes - mapping->offset) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                     "size is %zu, but only %zu bytes are reserved at virPtr", mapping->bytes,
                     range->block.bytes - mapping->offset);
  }
  fh_mapping **link = &range->mappings;
  while (*link && (*link)->offset + (*link)->bytes <= mapping->offset) link = &(*link)->next;
  if (*link && (*link)->offset < mapping->offset + mapping->bytes) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                     "the %zu bytes at virPtr overlap the mapping at %p", mapping->bytes,
                     (void *)(range->address + (*link)->offset));
  }
  mapping->next = *link;
  *link = mapping;
  version++;
  return ACL_SUCCESS;
}

aclError fh_range_add_mapping(const void *address, fh_mapping *mapping, fh_range **range) {
  fh_ranges_lock();
  *range = range_holding(address);
  aclError status = link_mapping(*range, address, mapping);
  fh_ranges_unlock();
  return status;
}

static fh_mapping *unlink_mapping(fh_range *range, const void *address) {
  for (fh_mapping **link = &range->mappings; *link; link = &(*link)->next) {
    fh_mapping *mapping = *link;
    if (range->address + mapping->offset != address) continue;
    *link = mapping->next;
    version++;
    return mapping;
  }
  return NULL;
}

aclError fh_range_remove_mapping(const void *address, fh_mapping **mapping, fh_range **range) {
  fh_ranges_lock();
  *range = range_holding(address);
  *mapping = *range ? unlink_mapping(*range, address) : NULL;
  fh_ranges_unlock();
  if (*mapping) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_PARAM_INVALID, "virPtr is %p, where no mapping starts", address);
}
