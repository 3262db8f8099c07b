#include "device/cpu/slots.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arith.h"
#include "base/host.h"
#include "device/failure.h"

// A roomy slot has 2 MiB of slack, for the overruns of real clients. Each costs that much address
// space and a page of page tables, so past a number of them a slot's slack is only its own size.
enum {
  ROOMY_BYTES = 4 << 20,
  MOST_ROOMY = 4096,
  SLAB_BYTES = 64 << 20,
  FEWEST_IN_SLAB = 64,
  WARM_SLOTS = 32,
  POOLS = 23,  // a slot's pool is the logarithm of its size
};

typedef struct {
  char *warm[WARM_SLOTS];  // free, with their pages still committed, so that reuse takes no faults
  char **cold;             // free and given back; has room for every slot, so freeing cannot fail
  size_t warm_count, cold_count, cold_capacity, total;
} pool;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pool pools[POOLS];

void fh_slots_lock(void) { pthread_mutex_lock(&lock); }
void fh_slots_unlock(void) { pthread_mutex_unlock(&lock); }

// The odd page spreads the slots' first pages over the sets of the TLB.
static size_t roomy_bytes(void) { return ROOMY_BYTES + (size_t)getpagesize(); }

static pool *pool_of(size_t slot_bytes) { return &pools[63 - __builtin_clzll(slot_bytes)]; }

static bool has_free_slot(const pool *slots) { return slots->warm_count + slots->cold_count > 0; }

static size_t slot_bytes_for(size_t bytes) {
  const pool *roomy = pool_of(ROOMY_BYTES);
  if (has_free_slot(roomy) ||
      (roomy->total < MOST_ROOMY && roomy->total * ROOMY_BYTES < fh_address_space() / 16)) {
    return roomy_bytes();
  }
  size_t tight = (size_t)getpagesize();
  while (tight < 2 * bytes) tight *= 2;
  return tight < ROOMY_BYTES ? tight : roomy_bytes();
}

// Called only when no slot is free, so the list has no contents to carry over.
static aclError add_slab(pool *slots, size_t slot_bytes) {
  const size_t count = fh_max(SLAB_BYTES / (int64_t)slot_bytes, FEWEST_IN_SLAB);
  const size_t bytes = count * slot_bytes;
  if (slots->total + count > slots->cold_capacity) {
    const size_t capacity = 2 * slots->total + count;
    char **list = fh_malloc(capacity * sizeof *list);
    if (!list) return fh_out_of_host_memory();
    free(slots->cold);
    slots->cold = list;
    slots->cold_capacity = capacity;
  }
  if (fh_allocation_denied()) return fh_out_of_host_memory();
  char *slab =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (slab == MAP_FAILED) {
    return fh_reject(ACL_ERROR_RT_MEMORY_ALLOCATION, "the system refused to map %zu bytes: %s",
                     bytes, strerror(errno));
  }
  madvise(slab, bytes, MADV_NOHUGEPAGE);  // or a block of one byte could cost 2 MiB
  for (size_t i = count; i-- > 0;) slots->cold[slots->cold_count++] = slab + i * slot_bytes;
  slots->total += count;
  return ACL_SUCCESS;
}

aclError fh_take_slot(size_t bytes, fh_block *block) {
  fh_slots_lock();
  block->bytes = slot_bytes_for(bytes);
  pool *slots = pool_of(block->bytes);
  const aclError status = has_free_slot(slots) ? ACL_SUCCESS : add_slab(slots, block->bytes);
  if (status == ACL_SUCCESS) {
    block->start =
        slots->warm_count > 0 ? slots->warm[--slots->warm_count] : slots->cold[--slots->cold_count];
  }
  fh_slots_unlock();
  return status;
}

bool fh_is_slot(fh_block block) {
  return block.bytes < ROOMY_BYTES || block.bytes == roomy_bytes();
}

void fh_return_slot(fh_block block) {
  pool *slots = pool_of(block.bytes);
  fh_slots_lock();
  if (slots->warm_count < WARM_SLOTS) {
    slots->warm[slots->warm_count++] = block.start;
  } else {
    madvise(block.start, block.bytes, MADV_DONTNEED);
    slots->cold[slots->cold_count++] = block.start;
  }
  fh_slots_unlock();
}
