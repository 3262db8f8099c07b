// The functions of prim/map_ops.def over strips of a compute type.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "prim/map.h"

// The widest vector of any target.
enum { FH_MAX_VECTOR_BYTES = 64 };

// Dense elements or, if `uniform`, FH_MAX_VECTOR_BYTES of one value that stands for them all.
typedef struct {
  const char *data;
  bool uniform;
} fh_strip;

// Writes `bytes` bytes of results. `out` may equal an argument's data; nothing need be aligned.
typedef void fh_map_kernel(char *out, size_t bytes, const fh_strip *a, const fh_strip *b,
                           const fh_strip *c);

// One table for each compute type, null where a function does not apply to it.
typedef struct {
  fh_map_kernel *ops[FH_MAP_OP_COUNT];
} fh_map_kernels;
