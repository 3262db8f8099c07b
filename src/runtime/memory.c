#include "runtime/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "runtime/require.h"
#include "runtime/runtime.h"
#include "runtime/wait.h"

static atomic_size_t bytes_in_use[FH_MAX_DEVICES];

aclError fh_charge_memory(int device, size_t bytes) {
  size_t capacity = fh_runtime.capacity[device];
  size_t used = bytes_in_use[device];
  do {
    if (used > capacity || bytes > capacity - used) {
      return fh_reject(ACL_ERROR_RT_MEMORY_ALLOCATION,
                       "size is %zu bytes, but %zu of the device's %zu are in use", bytes, used,
                       capacity);
    }
  } while (!atomic_compare_exchange_weak(&bytes_in_use[device], &used, used + bytes));
  return ACL_SUCCESS;
}

void fh_refund_memory(int device, size_t bytes) { bytes_in_use[device] -= bytes; }

size_t fh_memory_in_use(int device) { return bytes_in_use[device]; }

aclError fh_require_size(size_t size) {
  if (size == 0) return fh_reject(ACL_ERROR_INVALID_PARAM, "size is 0; wanted at least 1");
  if (size <= SIZE_MAX >> 8) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_MEMORY_ALLOCATION, "size is %zu bytes, more than any machine has",
                   size);
}

static void destroy_range(fh_counted *counted) {
  const fh_backend *backend = fh_runtime.backend;
  fh_range range = *(fh_range *)counted;
  fh_range_delete((fh_range *)counted);
  if (range.kind == FH_RANGE_DEVICE) backend->release(range.device, range.block);
  if (range.kind == FH_RANGE_PINNED) backend->release_host(range.device, range.block);
  if (range.kind == FH_RANGE_REGISTERED && backend->unpin) backend->unpin(range.block);
}

aclError fh_allocate_range(fh_range_kind kind, int device, size_t bytes, void **address) {
  const fh_backend *backend = fh_runtime.backend;
  fh_range *range = fh_range_create(kind, device, bytes, destroy_range);
  if (!range) return fh_out_of_host_memory();
  aclError status = ACL_SUCCESS;
  if (kind == FH_RANGE_DEVICE) {
    status = backend->allocate(device, bytes, &range->block);
  } else if (kind == FH_RANGE_PINNED) {
    status = backend->allocate_host(device, bytes, &range->block);
  } else {
    range->block = (fh_block){*address, bytes};
    if (backend->pin) status = backend->pin(range->block);
  }
  if (status != ACL_SUCCESS) {
    free(range);
    return status;
  }
  if ((status = fh_range_add(range))) return status;
  *address = range->address;
  return ACL_SUCCESS;
}

aclError fh_free_range(const char *call, void *address, fh_range_kind kind, const char *name) {
  fh_range *range = NULL;
  fh_set_call(call);
  aclError status = fh_require(address, name);
  if (status) return status;
  if ((status = fh_require_may_wait())) return status;
  if ((status = fh_range_remove(address, kind, name, &range))) return status;
  status = fh_drain(FH_ALL_DEVICES);  // a peer's streams may use it too
  if (kind == FH_RANGE_DEVICE) fh_refund_memory(range->device, range->bytes);
  fh_release(&range->counted);
  return status;
}
