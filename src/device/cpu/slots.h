// Blocks smaller than a huge page. They are slots in slabs that are never unmapped: a mapping each
// would run into vm.max_map_count once frees had left holes.
#pragma once

#include "device/device.h"

aclError fh_take_slot(size_t bytes, fh_block *block);
bool fh_is_slot(fh_block block);
void fh_return_slot(fh_block block);

// Held across a fork.
void fh_slots_lock(void);
void fh_slots_unlock(void);
