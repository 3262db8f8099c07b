// Kernels that copy a plane of runs. They see bytes, never dtypes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// rows x columns runs of `bytes` contiguous bytes each. Strides are in bytes.
typedef struct {
  int64_t rows, columns, bytes;
  int64_t to_row, to_column;
  int64_t from_row, from_column;
  bool stream;  // the whole job outgrows the caches, so long runs should bypass them
} fh_plane;

enum { FH_MOST_STRANDS = 15, FH_SHORTEST_STRAND = 32 };

// Whether a few long strands are to alternate in the target, as a picture's colours do.
static inline bool fh_plane_weaves(const fh_plane *plane) {
  const int64_t bytes = plane->bytes;
  return (bytes == 1 || bytes == 2 || bytes == 4) && plane->columns <= FH_MOST_STRANDS &&
         plane->rows >= FH_SHORTEST_STRAND && plane->to_column == bytes &&
         plane->from_row == bytes && plane->to_row == plane->columns * bytes;
}

// Whether they alternate in the source.
static inline bool fh_plane_unweaves(const fh_plane *plane) {
  return fh_plane_weaves(&(fh_plane){plane->columns, plane->rows, plane->bytes, plane->from_column,
                                     plane->from_row, plane->to_column, plane->to_row});
}

typedef void fh_plane_kernel(char *to, const char *from, const fh_plane *plane);

typedef struct {
  fh_plane_kernel *runs;       // any plane
  fh_plane_kernel *repeat;     // runs of 1, 2, 4 or 8 bytes; to_column = bytes, from_column = 0
  fh_plane_kernel *transpose;  // runs of 1, 2, 4 or 8 bytes; to_column = from_row = bytes
  fh_plane_kernel *reverse;    // runs of 1, 2, 4 or 8 bytes; to_column = -from_column = bytes
  void (*fence)(void);         // ends a task that may have streamed
} fh_copy_kernel_table;
