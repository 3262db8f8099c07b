// Dense strips of equal length at a regular distance: what a row kernel takes in one call.
#pragma once

#include <stdint.h>

typedef struct {
  char *data;
  int64_t pitch;  // in bytes
} fh_block;

static inline char *fh_block_row(fh_block block, int64_t row) {
  return block.data + row * block.pitch;
}
