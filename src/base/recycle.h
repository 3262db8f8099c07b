// Blocks that every launch takes and gives back, kept so that a steady launch never calls malloc.
// One thread may take a block and another give it back.
#pragma once

#include <stddef.h>

// Aligned as by malloc; null when there is no memory.
void *fh_take_block(size_t bytes);
void fh_give_block(void *block);
