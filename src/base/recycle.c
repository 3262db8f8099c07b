#include "base/recycle.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/try_lock.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

// Blocks hold a power of two of bytes. Larger ones than these are not kept.
enum { SMALLEST_POWER = 8, LARGEST_POWER = 21, MOST_KEPT_BYTES = 4 << 20 };

typedef struct header {
  _Alignas(max_align_t) struct header *next;
  int power;
} header;

static struct {
  _Alignas(64) fh_try_lock lock;
  header *first;
  size_t count;
} shelves[LARGEST_POWER + 1];

static header *take_from_shelf(int power) {
  if (power > LARGEST_POWER || !fh_try_to_lock(&shelves[power].lock)) return NULL;
  header *block = shelves[power].first;
  if (block) {
    shelves[power].first = block->next;
    shelves[power].count--;
  }
  fh_unlock(&shelves[power].lock);
  return block;
}

void *fh_take_block(size_t bytes) {
  if (fh_allocation_denied()) return NULL;
  const int power = 64 - __builtin_clzll((bytes - (bytes > 0)) | ((1U << SMALLEST_POWER) - 1));
  header *block = take_from_shelf(power);
  if (!block) block = malloc(sizeof *block + (power > LARGEST_POWER ? bytes : (size_t)1 << power));
  if (!block) return NULL;
  block->power = power;
  ASAN_UNPOISON_MEMORY_REGION(block + 1, bytes);
  return block + 1;
}

static bool put_on_shelf(header *block) {
  const int power = block->power;
  if (power > LARGEST_POWER || !fh_try_to_lock(&shelves[power].lock)) return false;
  const bool has_room = shelves[power].count < (size_t)MOST_KEPT_BYTES >> power;
  if (has_room) {
    ASAN_POISON_MEMORY_REGION(block + 1, (size_t)1 << power);
    block->next = shelves[power].first;
    shelves[power].first = block;
    shelves[power].count++;
  }
  fh_unlock(&shelves[power].lock);
  return has_room;
}

void fh_give_block(void *block) {
  if (!put_on_shelf((header *)block - 1)) free((header *)block - 1);
}
