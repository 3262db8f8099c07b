// The calls on device memory and pinned host memory.
#include <unistd.h>

#include "base/settings.h"
#include "runtime/context.h"
#include "runtime/init.h"
#include "runtime/memory.h"
#include "runtime/require.h"
#include "runtime/runtime.h"

// Policies choose between kinds of page that only a real device has.
static aclError allocate(const char *call, void **address, size_t size) {
  aclError status = fh_begin(call);
  if (status) return status;
  if ((status = fh_require(address, "devPtr"))) return status;
  if ((status = fh_require_size(size))) return status;
  int device = fh_device_for_work();
  if ((status = fh_charge_memory(device, size))) return status;
  status = fh_allocate_range(FH_RANGE_DEVICE, device, size, address);
  if (status != ACL_SUCCESS) fh_refund_memory(device, size);
  return status;
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
  (void)policy;
  return allocate(__func__, devPtr, size);
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
  (void)policy;
  return allocate(__func__, devPtr, size);
}

aclError aclrtMallocCached(void **devPtr, size_t size, aclrtMemMallocPolicy policy) {
  (void)policy;
  return allocate(__func__, devPtr, size);
}

aclError aclrtFree(void *devPtr) {
  return fh_free_range(__func__, devPtr, FH_RANGE_DEVICE, "devPtr");
}

aclError aclrtMallocHost(void **hostPtr, size_t size) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(hostPtr, "hostPtr"))) return status;
  if ((status = fh_require_size(size))) return status;
  if (size > fh_runtime.host_capacity) {
    return fh_reject(ACL_ERROR_RT_MEMORY_ALLOCATION, "size is %zu bytes, but the host has %zu",
                     size, fh_runtime.host_capacity);
  }
  return fh_allocate_range(FH_RANGE_PINNED, fh_device_for_query(), size, hostPtr);
}

aclError aclrtFreeHost(void *hostPtr) {
  return fh_free_range(__func__, hostPtr, FH_RANGE_PINNED, "hostPtr");
}

aclError aclrtHostRegister(void *ptr, uint64_t size, aclrtHostRegisterType type, void **devPtr) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(ptr, "ptr"))) return status;
  if ((status = fh_require(devPtr, "devPtr"))) return status;
  if ((status = fh_require_size(size))) return status;
  if ((status = fh_require_at_most((int)type, ACL_HOST_REGISTER_MAPPED, "type"))) return status;
  if ((status = fh_allocate_range(FH_RANGE_REGISTERED, fh_device_for_query(), size, &ptr)))
    return status;
  *devPtr = ptr;
  return ACL_SUCCESS;
}

aclError aclrtHostUnregister(void *ptr) {
  return fh_free_range(__func__, ptr, FH_RANGE_REGISTERED, "ptr");
}

aclError aclrtPointerGetAttributes(const void *ptr, aclrtPtrAttributes *attributes) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require(ptr, "ptr"))) return status;
  if ((status = fh_require(attributes, "attributes"))) return status;
  aclrtMemLocation location = {.type = ACL_MEM_LOCATION_TYPE_UNREGISTERED};
  fh_extent extent;
  if (fh_range_find(ptr, &extent)) {
    bool on_device = fh_range_is_on_device(extent.range);
    location.type = on_device ? ACL_MEM_LOCATION_TYPE_DEVICE : ACL_MEM_LOCATION_TYPE_HOST;
    location.id = on_device ? (uint32_t)fh_id_of_device(extent.device) : 0;
  }
  *attributes = (aclrtPtrAttributes){.location = location, .pageSize = (uint32_t)getpagesize()};
  return ACL_SUCCESS;
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *freeBytes, size_t *totalBytes) {
  aclError status = fh_begin(__func__);
  if (status) return status;
  if ((status = fh_require_at_most((int)attr, ACL_HBM_MEM_P2P_HUGE1G, "attr"))) return status;
  if ((status = fh_require(freeBytes, "freeBytes"))) return status;
  if ((status = fh_require(totalBytes, "totalBytes"))) return status;
  // llama.cpp's issue 16628 quotes this error from a 310P.
  if (fh_current_settings()->chip.family == FH_CHIP_310P && (status = fh_require_context())) {
    return status;
  }
  int device = fh_device_for_query();
  size_t capacity = fh_runtime.capacity[device], used = fh_memory_in_use(device);
  size_t available = used < capacity ? capacity - used : 0, backend_available = SIZE_MAX;
  if (fh_runtime.backend->available_memory) {
    if ((status = fh_runtime.backend->available_memory(device, &backend_available))) return status;
  }
  *freeBytes = available < backend_available ? available : backend_available;
  *totalBytes = capacity;
  return ACL_SUCCESS;
}
