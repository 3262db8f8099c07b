// Dense strips of equal length at a regular distance: what a row kernel takes in one call.
#pragma once

#include <stdint.h>

typedef struct {
  char *data;
  int64_t pitch;  // in bytes
} fh_strips;

static inline char *fh_strip_at(fh_strips block, int64_t row) {
  return block.data + row * block.pitch;
}
