// Kernels that run a whole map program on rows of a storage type.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "prim/map.h"

// `rows` holds a dense row of n elements for each of the step's operands. The result is bit for bit
// the interpreter's. With `stream`, stores may bypass the caches until the next fence.
typedef void fh_fused_kernel(char *const *rows, size_t n, bool stream);

// Indexed by the one dtype of all the operands; null where there is no kernel.
typedef struct {
  fh_fused_kernel *named[FH_DTYPE_LIMIT][FH_MAP_PATTERN_COUNT];
  // For a program that loads two inputs and applies one function to them, in that order.
  fh_fused_kernel *binary[FH_DTYPE_LIMIT][FH_MAP_MUL + 1];
  // The same, where the second input's row is one element repeated.
  fh_fused_kernel *binary_repeating[FH_DTYPE_LIMIT][FH_MAP_MUL + 1];
} fh_map_fused_kernels;
