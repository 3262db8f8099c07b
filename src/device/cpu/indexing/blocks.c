#include "device/cpu/indexing/blocks.h"

#include "device/cpu/isa.h"

FH_KERNEL_TABLES(fh_indexing_kernel_table, fh_indexing_kernels);

const fh_indexing_kernel_table *fh_cpu_indexing_kernels(void) {
  return fh_indexing_kernels[fh_cpu_isa()];
}

void fh_block_mover_init(fh_block_mover *mover, const fh_nest *block, int width, int64_t job_bytes,
                         bool scatters) {
  fh_copier *copier = &mover->copier;
  fh_copier_init(copier, block, width, job_bytes);
  mover->scatters = scatters;
  mover->mode = FH_SCATTER_REPLACE;
  mover->dtype = ACL_DT_UNDEFINED;
  if (fh_copier_is_one_run(copier)) {
    const fh_indexing_kernel_table *kernels = fh_cpu_indexing_kernels();
    mover->kernel = scatters ? kernels->scatter : kernels->gather;
    mover->nanoseconds = 1 + (double)copier->plane.bytes * FH_COPY_NANOSECONDS_PER_BYTE;
  } else {
    mover->kernel = NULL;
    mover->nanoseconds = (double)copier->tile_count * copier->tile_nanoseconds;
  }
}

void fh_move_blocks(const fh_block_mover *mover, fh_run_list *blocks, int64_t first_tile,
                    int64_t end_tile) {
  if (mover->kernel) {
    blocks->bytes = mover->copier.plane.bytes;
    blocks->stream = mover->copier.plane.stream;
    blocks->mode = mover->mode;
    blocks->dtype = mover->dtype;
    mover->kernel(blocks);
    return;
  }
  for (int64_t i = 0; i < blocks->count; i++) {
    char *plain = blocks->plain + i * blocks->plain_stride;
    char *indexed = blocks->indexed + blocks->offsets[i];
    fh_copier_run(&mover->copier, mover->scatters ? indexed : plain,
                  mover->scatters ? plain : indexed, first_tile, end_tile);
  }
}
