#pragma once

#include "prim/random.h"

enum { FH_BLOCKS_AT_ONCE = 16 };

typedef struct {
  // Writes the words of `count` blocks, a multiple of FH_BLOCKS_AT_ONCE, from block `first`.
  void (*blocks)(uint32_t *words, fh_sequence sequence, uint64_t first, int64_t count);
} fh_random_kernels;
