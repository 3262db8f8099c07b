// Moving a list of equal blocks between evenly spaced places and given offsets: the inner loop of
// the gather, scatter and compress drivers.
#pragma once

#include "device/cpu/copy/copier.h"
#include "device/cpu/indexing/kernels/indexing.h"

typedef struct {
  fh_copier copier;            // of one block
  fh_run_list_kernel *kernel;  // null unless a block is a single run
  bool scatters;
  fh_scatter_mode mode;  // for a kernel that combines, as is the dtype
  fh_dtype dtype;
  double nanoseconds;  // for one block
} fh_block_mover;

const fh_indexing_kernel_table *fh_cpu_indexing_kernels(void);

// The arguments are those of fh_copier_init, and the direction.
void fh_block_mover_init(fh_block_mover *mover, const fh_nest *block, int width, int64_t job_bytes,
                         bool scatters);

// Whether a block is a single run of 1, 2, 4 or 8 bytes.
static inline bool fh_moves_elements(const fh_block_mover *mover) {
  return mover->kernel && 8 % mover->copier.plane.bytes == 0;
}

// Moves tiles [first_tile, end_tile) of each block. The mover sets `bytes`, `stream`, `mode` and
// `dtype`.
void fh_move_blocks(const fh_block_mover *mover, fh_run_list *blocks, int64_t first_tile,
                    int64_t end_tile);
