// The CPU device's memory. These are entries of fh_backend, which says what each one does.
#pragma once

#include "device/device.h"

aclError fh_cpu_memory_size(int device, size_t *bytes);
aclError fh_cpu_allocate(int device, size_t bytes, fh_block *block);
void fh_cpu_release(int device, fh_block block);

aclError fh_cpu_reserve(size_t bytes, size_t alignment, char **start);
void fh_cpu_unreserve(char *start, size_t bytes);
aclError fh_cpu_create_physical(int device, size_t bytes, void **physical);
void fh_cpu_destroy_physical(void *physical, size_t bytes);
aclError fh_cpu_map_physical(char *start, size_t bytes, void *physical, size_t offset);
void fh_cpu_unmap_physical(char *start, size_t bytes);
