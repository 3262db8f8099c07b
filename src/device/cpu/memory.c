#include "device/cpu/memory.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arith.h"
#include "base/host.h"
#include "device/cpu/slots.h"
#include "device/failure.h"

// A block of a huge page or more is a mapping of its own.
enum { HUGE_PAGE = 2 << 20 };

static size_t round_up(size_t value, size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

static aclError refuse_mapping(size_t bytes, int error) {
  return fh_reject(ACL_ERROR_RT_MEMORY_ALLOCATION, "the system refused to map %zu bytes: %s", bytes,
                   strerror(error));
}

static aclError map_anonymous(size_t bytes, int protection, int sharing, char **start) {
  if (fh_allocation_denied()) return refuse_mapping(bytes, ENOMEM);
  void *pages = mmap(NULL, bytes, protection, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return refuse_mapping(bytes, errno);
  *start = pages;
  return ACL_SUCCESS;
}

// Pages are committed as they are touched. `bytes` and `alignment` are whole pages.
static aclError map_aligned(size_t bytes, size_t alignment, int protection, char **start) {
  size_t spare = alignment - (size_t)getpagesize();
  char *raw = NULL;
  aclError status = map_anonymous(bytes + spare, protection, MAP_PRIVATE, &raw);
  if (status) return status;
  size_t head = round_up((uintptr_t)raw, alignment) - (uintptr_t)raw;
  if (head > 0) munmap(raw, head);
  if (head < spare) munmap(raw + head + bytes, spare - head);
  *start = raw + head;
  return ACL_SUCCESS;
}

aclError fh_cpu_memory_size(int device, size_t *bytes) {
  (void)device;
  *bytes = fh_usable_memory();
  return ACL_SUCCESS;
}

// As much again, unless `ulimit -v` makes addresses scarce.
static size_t slack_for(size_t bytes) {
  return round_up(fh_min(bytes, fh_address_space() / 2048), HUGE_PAGE);
}

aclError fh_cpu_allocate(int device, size_t bytes, fh_block *block) {
  (void)device;
  if (bytes < HUGE_PAGE) return fh_take_slot(bytes, block);
  block->bytes = round_up(bytes, HUGE_PAGE) + slack_for(bytes);
  aclError status = map_aligned(block->bytes, HUGE_PAGE, PROT_READ | PROT_WRITE, &block->start);
  if (status) return status;
  madvise(block->start, block->bytes, MADV_HUGEPAGE);
  return ACL_SUCCESS;
}

void fh_cpu_release(int device, fh_block block) {
  (void)device;
  if (fh_is_slot(block)) {
    fh_return_slot(block);
  } else {
    munmap(block.start, block.bytes);
  }
}

aclError fh_cpu_reserve(size_t bytes, size_t alignment, char **start) {
  return map_aligned(bytes, alignment, PROT_NONE, start);
}

void fh_cpu_unreserve(char *start, size_t bytes) { munmap(start, bytes); }

// Shared anonymous memory can be mapped again elsewhere, and costs no file descriptor.
aclError fh_cpu_create_physical(int device, size_t bytes, void **physical) {
  (void)device;
  char *pages = NULL;
  aclError status = map_anonymous(bytes, PROT_READ | PROT_WRITE, MAP_SHARED, &pages);
  if (status) return status;
  *physical = pages;
  return ACL_SUCCESS;
}

void fh_cpu_destroy_physical(void *physical, size_t bytes) { munmap(physical, bytes); }

aclError fh_cpu_map_physical(char *start, size_t bytes, void *physical, size_t offset) {
  // An old size of 0 asks for a second mapping of the same pages.
  void *alias = mremap((char *)physical + offset, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start);
  return alias == MAP_FAILED ? refuse_mapping(bytes, errno) : ACL_SUCCESS;
}

void fh_cpu_unmap_physical(char *start, size_t bytes) {
  (void)mmap(start, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
             0);
}
