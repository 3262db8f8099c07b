#include "prim/search.h"

#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"
#include "device/cpu/search/kernels/search.h"

FH_KERNEL_TABLES(fh_search_kernel_table, fh_search_kernels);

enum { STRIP = 256 };

typedef struct {
  fh_rows sorted, values, out;
  fh_tiling tiling;
  fh_search_kernel *kernel;
  bool inclusive;
} searching;

static void search_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  const searching *job = context;
  int64_t *counts = scratch, *buffer = counts + STRIP;
  for (int64_t index = begin; index < end; index++) {
    const int64_t row = index / job->tiling.count;
    const fh_tile tile = fh_tile_at(&job->tiling, index % job->tiling.count);
    const void *values =
        fh_row_read(&job->values, fh_row(&job->values, row), tile.start, tile.width, buffer);
    job->kernel(counts, &(fh_searches){fh_row(&job->sorted, row), values, job->sorted.inner.count,
                                       tile.width, job->inclusive});
    fh_row_scatter(&job->out, fh_row(&job->out, row), tile.start, tile.width, counts);
  }
}

static void run_search(const fh_step *step, const fh_cpu_context *context) {
  const fh_search_kernel_table *kernels = fh_search_kernels[fh_cpu_isa()];
  const fh_dtype type = fh_view_of(step, FH_SEARCH_SORTED)->dtype;
  searching job;
  job.inclusive = ((const fh_search *)step->params)->inclusive;
  job.kernel = type == ACL_FLOAT ? kernels->f32 : type == ACL_DOUBLE ? kernels->f64 : kernels->i64;
  fh_rows_open(&job.sorted, &step->operands[FH_SEARCH_SORTED], context->bases, 1, type);
  fh_rows_open(&job.values, &step->operands[FH_SEARCH_VALUES], context->bases, 1, type);
  fh_rows_open(&job.out, &step->operands[FH_SEARCH_OUT], context->bases, 1, ACL_INT64);
  job.tiling = fh_tiling_of(&job.values.inner, STRIP);
  const int64_t probes = job.tiling.width * (64 - __builtin_clzll(job.sorted.inner.count));
  fh_parallel_for(job.values.outer.count * job.tiling.count, fh_grain_for(20 + (double)probes),
                  search_tiles, &job);
}

const fh_cpu_driver fh_cpu_search = {run_search};
