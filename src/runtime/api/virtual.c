// Virtual memory: reserved addresses, physical memory, and mappings of the one to the other.
#include <stdlib.h>

#include "base/alloc.h"
#include "runtime/context.h"
#include "runtime/init.h"
#include "runtime/memory.h"
#include "runtime/object.h"
#include "runtime/observer.h"
#include "runtime/require.h"
#include "runtime/runtime.h"
#include "runtime/wait.h"

// Lives until its handle is freed and its last mapping has gone.
typedef struct physical_memory {
  fh_counted counted;
  int device;
  size_t bytes;
  void *pages;
} physical_memory;

static aclError begin(const char *call) {
  aclError status = fh_begin(call);
  if (status) return status;
  if (fh_runtime.backend->granularity > 0) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                   "the %s device does not implement virtual memory", fh_runtime.backend->name);
}

static aclError require_granular(size_t value, const char *name) {
  size_t granularity = fh_runtime.backend->granularity;
  if (value % granularity == 0) return ACL_SUCCESS;
  return fh_reject(ACL_ERROR_RT_ADDR_UNALIGNED,
                   "%s is %#zx; wanted a multiple of the granularity, %#zx", name, value,
                   granularity);
}

static aclError device_of(const aclrtPhysicalMemProp *prop, int *device) {
  aclError status = fh_require(prop, "prop");
  if (status) return status;
  if (prop->location.type != ACL_MEM_LOCATION_TYPE_DEVICE) {
    return fh_reject(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                     "prop->location.type is %d; only ACL_MEM_LOCATION_TYPE_DEVICE is implemented",
                     (int)prop->location.type);
  }
  return fh_device_with_id(prop->location.id, "prop->location.id", device);
}

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp *prop,
                                          aclrtMemGranularityOptions option, size_t *granularity) {
  int device = 0;
  aclError status = begin(__func__);
  if (status) return status;
  if ((status = device_of(prop, &device))) return status;
  if ((status =
           fh_require_at_most((int)option, ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED, "option")))
    return status;
  if ((status = fh_require(granularity, "granularity"))) return status;
  *granularity = fh_runtime.backend->granularity;
  return ACL_SUCCESS;
}

static void destroy_reservation(fh_counted *counted) {
  fh_block block = ((fh_range *)counted)->block;
  fh_range_delete((fh_range *)counted);
  fh_runtime.backend->unreserve(block.start, block.bytes);
}

// `expectPtr` is a hint, and `flags` choose a kind of page.
aclError aclrtReserveMemAddress(void **virPtr, size_t size, size_t alignment, void *expectPtr,
                                uint64_t flags) {
  (void)expectPtr;
  (void)flags;
  aclError status = begin(__func__);
  if (status) return status;
  if ((status = fh_require(virPtr, "virPtr"))) return status;
  if ((status = fh_require_size(size))) return status;
  if ((alignment & (alignment - 1)) != 0) {
    return fh_reject(ACL_ERROR_INVALID_PARAM, "alignment is %zu; wanted 0 or a power of two",
                     alignment);
  }
  const fh_backend *backend = fh_runtime.backend;
  size_t unit = backend->granularity;
  fh_range *range =
      fh_range_create(FH_RANGE_RESERVED, fh_device_for_query(), size, destroy_reservation);
  if (!range) return fh_out_of_host_memory();
  range->block.bytes = (size + unit - 1) / unit * unit;
  status = backend->reserve(range->block.bytes, alignment > unit ? alignment : unit,
                            &range->block.start);
  if (status != ACL_SUCCESS) {
    free(range);
    return status;
  }
  if ((status = fh_range_add(range))) return status;
  *virPtr = range->address;
  return ACL_SUCCESS;
}

aclError aclrtReleaseMemAddress(void *virPtr) {
  return fh_free_range(__func__, virPtr, FH_RANGE_RESERVED, "virPtr");
}

static void destroy_physical(fh_counted *counted) {
  physical_memory *physical = (physical_memory *)counted;
  if (physical->pages) fh_runtime.backend->destroy_physical(physical->pages, physical->bytes);
  fh_refund_memory(physical->device, physical->bytes);
  free(physical);
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle *handle, size_t size,
                             const aclrtPhysicalMemProp *prop, uint64_t flags) {
  (void)flags;
  int device = 0;
  aclError status = begin(__func__);
  if (status) return status;
  if ((status = fh_require(handle, "handle"))) return status;
  if ((status = fh_require_size(size))) return status;
  if ((status = require_granular(size, "size"))) return status;
  if ((status = device_of(prop, &device))) return status;
  if ((status = fh_charge_memory(device, size))) return status;
  physical_memory *physical = fh_malloc(sizeof *physical);
  if (!physical) {
    fh_refund_memory(device, size);
    return fh_out_of_host_memory();
  }
  *physical = (physical_memory){.counted = {1, destroy_physical}, .device = device, .bytes = size};
  status = fh_runtime.backend->create_physical(device, size, &physical->pages);
  if (status == ACL_SUCCESS)
    status = fh_object_publish(FH_HANDLE_PHYSICAL_MEMORY, physical, handle);
  if (status != ACL_SUCCESS) fh_release(&physical->counted);
  return status;
}

aclError aclrtFreePhysical(aclrtDrvMemHandle handle) {
  fh_set_call(__func__);
  fh_counted *physical = fh_object_withdraw(FH_HANDLE_PHYSICAL_MEMORY, handle, "handle");
  if (!physical) return ACL_ERROR_RT_INVALID_HANDLE;
  fh_release(physical);
  return ACL_SUCCESS;
}

static aclError map(void *address, fh_mapping *mapping, const physical_memory *physical,
                    size_t offset) {
  fh_range *range = NULL;
  aclError status = fh_range_add_mapping(address, mapping, &range);
  if (status) return status;
  status = require_granular(mapping->offset, "virPtr's offset in its reservation");
  if (status == ACL_SUCCESS) {
    status = fh_runtime.backend->map(range->block.start + mapping->offset, mapping->bytes,
                                     physical->pages, offset);
  }
  if (status != ACL_SUCCESS) {
    fh_range_remove_mapping(address, &mapping, &range);
    return status;
  }
  fh_retain(mapping->physical);
  if (fh_observer.mapped) fh_observer.mapped(range, mapping);
  return ACL_SUCCESS;
}

aclError aclrtMapMem(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                     uint64_t flags) {
  (void)flags;
  aclError status = begin(__func__);
  if (status) return status;
  physical_memory *physical = fh_object_find(FH_HANDLE_PHYSICAL_MEMORY, handle, "handle");
  if (!physical) return ACL_ERROR_RT_INVALID_HANDLE;
  if ((status = fh_require_size(size))) return status;
  if ((status = require_granular(size, "size"))) return status;
  if ((status = require_granular(offset, "offset"))) return status;
  if (offset > physical->bytes || size > physical->bytes - offset) {
    return fh_reject(ACL_ERROR_RT_PARAM_INVALID,
                     "size is %zu and offset is %zu, but handle has %zu bytes", size, offset,
                     physical->bytes);
  }
  fh_mapping *mapping = fh_malloc(sizeof *mapping);
  if (!mapping) return fh_out_of_host_memory();
  *mapping =
      (fh_mapping){.bytes = size, .device = physical->device, .physical = &physical->counted};
  status = map(virPtr, mapping, physical, offset);
  if (status != ACL_SUCCESS) free(mapping);
  return status;
}

aclError aclrtUnmapMem(void *virPtr) {
  fh_mapping *mapping = NULL;
  fh_range *range = NULL;
  fh_set_call(__func__);
  aclError status = fh_require_may_wait();
  if (status) return status;
  if ((status = fh_range_remove_mapping(virPtr, &mapping, &range))) return status;
  if (fh_observer.unmapping) fh_observer.unmapping(range, mapping);
  status = fh_drain(FH_ALL_DEVICES);
  fh_runtime.backend->unmap(range->block.start + mapping->offset, mapping->bytes);
  fh_release(mapping->physical);
  free(mapping);
  return status;
}
