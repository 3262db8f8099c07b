// The client has no hook that tells of a new tensor without Python. But it exports its allocator,
// which is a c10::Allocator, so the entry for `allocate` in that object's table is wrapped.
#include "check/tensors.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "check/allocation.h"
#include "check/pages.h"
#include "check/report.h"

// c10::DataPtr. Like any large struct, it is returned through memory, and it may be moved as bytes.
typedef struct {
  char *data;
  void *deleter, *context, *device;
} data_pointer;

typedef data_pointer allocate_function(void *allocator, size_t bytes);

enum { ALLOCATE_ENTRY = 2 };  // after the two destructors

static allocate_function *clients_allocate;

static data_pointer allocate(void *allocator, size_t bytes) {
  const data_pointer made = clients_allocate(allocator, bytes);
  if (!made.data || bytes == 0) return made;
  fh_check_lock();
  fh_allocation *block = fh_allocation_at(made.data);
  if (block && !block->freed) {
    const int64_t first = (intptr_t)made.data, end = first + (int64_t)bytes;
    fh_written_set(&block->written, first, end, false);
    fh_labels_erase(&block->dtypes, first, end);
    fh_labels_add(&block->tensors, (fh_label){first, end, fh_stack_here()});
  }
  fh_check_unlock();
  return made;
}

// With its task queue on, the client reuses memory before the work on the last tensor has arrived.
static bool launches_at_once(void) {
  const char *queue = getenv("TASK_QUEUE_ENABLE");
  return queue && strcmp(queue, "0") == 0;
}

void fh_watch_tensors(void) {
  static atomic_flag has_begun = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&has_begun) || !launches_at_once()) return;
  void *client = dlopen("libtorch_npu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (!client) return;
  allocate_function ***const *allocator =
      dlsym(client, "_ZN7c10_npu19NPUCachingAllocator9allocatorE");
  if (!allocator || !*allocator) return;
  allocate_function **entry = &(**allocator)[ALLOCATE_ENTRY];
  void *page = (void *)((uintptr_t)entry & -fh_page_bytes());
  if (mprotect(page, fh_page_bytes(), PROT_READ | PROT_WRITE) != 0) return;
  clients_allocate = *entry;
  __atomic_store_n(entry, allocate, __ATOMIC_RELEASE);
}
