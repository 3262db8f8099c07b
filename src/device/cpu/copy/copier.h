// A strided copy that is worked out once and then run between any two addresses: by the copy driver
// once, and by the gather and scatter drivers for each block that an index picks.
#pragma once

#include "device/cpu/copy/kernels/copy.h"
#include "tensor/nest.h"

enum { FH_COPIER_TO, FH_COPIER_FROM };

// A rough cost, for sizing tasks.
#define FH_COPY_NANOSECONDS_PER_BYTE 0.03

// The copy is a nest of planes, each cut into tiles.
typedef struct {
  fh_nest outer;
  fh_plane plane;
  int64_t tile_rows, tile_columns, tile_bytes;
  int64_t tile_count;
  double tile_nanoseconds;
  fh_plane_kernel *kernel;
} fh_copier;

// `nest` holds byte strides for FH_COPIER_TO and FH_COPIER_FROM, and is not empty. `job_bytes` is
// half of what the whole step reads and writes.
void fh_copier_init(fh_copier *copier, const fh_nest *nest, int width, int64_t job_bytes);

// The same for two views of one shape.
void fh_copier_init_views(fh_copier *copier, const fh_view *to, const fh_view *from,
                          int64_t job_bytes);

// Copies tiles [begin, end).
void fh_copier_run(const fh_copier *copier, char *to, const char *from, int64_t begin, int64_t end);

// Whether the copy is a single run of `plane.bytes`.
static inline bool fh_copier_is_one_run(const fh_copier *copier) {
  return copier->tile_count == 1 && copier->plane.rows == 1 && copier->plane.columns == 1;
}

// Copies a small matrix at once. Its runs are single elements, and it may lie in any order.
void fh_copy_matrix(char *to, const char *from, fh_plane matrix);

// Every task that copies ends with this, which publishes streamed stores.
void fh_copier_finish(const fh_copier *copier);

typedef struct {
  fh_copier copier;
  char *to;
  const char *from;
} fh_copy_job;

// Copies every tile, on as many threads as pay.
void fh_copy_in_parallel(fh_copy_job *job);
