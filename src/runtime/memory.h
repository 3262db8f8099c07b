// Allocating and freeing, and each device's account of the memory in use.
#pragma once

#include <stddef.h>

#include "runtime/ranges.h"

aclError fh_charge_memory(int device, size_t bytes);
void fh_refund_memory(int device, size_t bytes);
size_t fh_memory_in_use(int device);

// Gets memory from the backend, and adds it to the table. `*address` gives the memory to register,
// and receives the range's address.
aclError fh_allocate_range(fh_range_kind kind, int device, size_t bytes, void **address);

// Takes a range out of the table, waits for the work that might use it, and releases it.
aclError fh_free_range(const char *call, void *address, fh_range_kind kind, const char *name);

// Refuses 0, and sizes beyond any address space, which keeps later arithmetic from overflowing.
aclError fh_require_size(size_t size);
