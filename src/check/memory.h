// The life of an allocation: its own addresses, its mappings, its free and its quarantine.
#pragma once

#include "runtime/ranges.h"

// These follow the runtime's hooks of like names.
aclError fh_memory_allocating(fh_range *range);
void fh_memory_freeing(fh_range *range);
void fh_memory_released(fh_range *range);
void fh_memory_mapped(fh_range *range, const fh_mapping *mapping);
void fh_memory_unmapping(fh_range *range, const fh_mapping *mapping);
void fh_memory_bad_free(const void *address);
void fh_memory_new_physical(const void *physical);
