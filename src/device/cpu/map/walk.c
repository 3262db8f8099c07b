// Walks a job's tiles. The processor's prefetcher needs long runs to get going, so operands that
// come in short ones are fetched here, a few tiles ahead.
#include "device/cpu/map/job.h"

enum {
  CACHE_LINE = 64,
  SHORT_RUN_BYTES = 2048,
  CACHED_BYTES = 1 << 20,  // an operand that reaches no farther may well be in L2
  BYTES_AHEAD = 8192,
};

static int64_t tile_bytes(const fh_map_job *job, int operand) {
  return job->tiling.tile_rows * job->tiling.tile_columns * job->operands[operand].size;
}

static bool is_scattered(const fh_map_job *job, int operand) {
  const fh_map_tiling *tiling = &job->tiling;
  const fh_nest *tiles = &tiling->tiles;
  const int64_t size = job->operands[operand].size, bytes = tile_bytes(job, operand);
  if (bytes > SHORT_RUN_BYTES || !job->operands[operand].data ||
      tiling->column_stride[operand] != 1 ||
      (tiling->tile_rows > 1 && tiling->row_stride[operand] != tiling->tile_columns)) {
    return false;
  }
  int64_t step = 0, reach = 0;
  for (int axis = 0; axis < tiles->rank; axis++) {
    if (tiles->shape[axis] > 1) step = fh_abs(tiles->stride[operand][axis]) * size;
    reach += (tiles->shape[axis] - 1) * step;
  }
  return step > bytes + SHORT_RUN_BYTES / 4 && reach > CACHED_BYTES;
}

uint32_t fh_scattered_operands(const fh_map_job *job) {
  uint32_t found = 0;
  for (int i = 0; i < job->program->operand_count; i++) {
    found |= (uint32_t)is_scattered(job, i) << i;
  }
  return found;
}

static void prefetch_tile(const fh_map_job *job, const fh_cursor *tile) {
  for (uint32_t left = job->scattered; left; left &= left - 1) {
    const int i = __builtin_ctz(left);
    const char *data = job->operands[i].data + tile->offset[i] * job->operands[i].size;
    const int64_t bytes = tile_bytes(job, i);
    for (int64_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(data + at, 0, 2);
  }
}

void fh_visit_tiles(const fh_map_job *job, int64_t begin, int64_t end, fh_tile_visitor *visit,
                    void *context) {
  const fh_nest *tiles = &job->tiling.tiles;
  const bool prefetches = job->scattered != 0;
  fh_cursor cursor, ahead;
  fh_cursor_seek(&cursor, tiles, tiles->rank, begin);
  if (prefetches) {
    const int64_t lead = fh_ceil_div(BYTES_AHEAD, tile_bytes(job, __builtin_ctz(job->scattered)));
    fh_cursor_seek(&ahead, tiles, tiles->rank, (begin + lead) % fh_nest_count(tiles));
  }
  for (int64_t i = begin; i < end; i++) {
    if (i > begin) fh_cursor_next(&cursor, tiles);
    if (prefetches) {
      prefetch_tile(job, &ahead);
      fh_cursor_next(&ahead, tiles);
    }
    const fh_map_tile tile = fh_map_tile_at(&job->tiling, &cursor);
    visit(job, &tile, context);
  }
  if (job->streams) job->copy_kernels->fence();
}
