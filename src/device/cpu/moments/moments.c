// Outputs are cut into tiles, and the folded axes into strips. When tiles are few, the strips are
// shared among several parts. All the cuts depend on the views alone.
#include "prim/moments.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/moments/kernels/moments.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"

FH_KERNEL_TABLES(fh_moments_kernels, fh_moments_kernel_sets);

enum {
  PATCH = 16384,  // the most elements in one strip of one tile
  TILE = 512,
  STRIP = 2048,
  ENOUGH_TASKS = 64,
  PART_ELEMENTS = 32768,  // the least that is worth a task
};

typedef struct {
  double sums[TILE], products[TILE];
} tile_totals;

typedef struct {
  fh_moments_kernel *kernel;
  fh_dtype type;
  bool spans_outputs;  // the input and the factor are then transposed: a row for each term
  fh_rows input, factor, centre, sum, products;
  fh_tiling tiles, strips;
  int64_t parts, strips_per_part;
  tile_totals *part_totals;  // [parts, tiles]
} measurement;

typedef struct {
  tile_totals totals;
  double centres[TILE], x[PATCH], factor[PATCH];
} workspace;

static void add_patch(const measurement *job, fh_patch whole, workspace *work) {
  for (int64_t done = 0; done < whole.count;) {
    fh_patch patch = {whole.first + done, whole.count - done, whole.start, whole.n};
    patch.count = fh_rows_in_run(&job->input, patch.first, patch.count);
    fh_moment_terms terms = {
        job->type, fh_patch_read(&job->input, patch, work->x), {NULL}, patch.count, patch.n};
    if (job->factor.data) terms.factor = fh_patch_read(&job->factor, patch, work->factor);
    const int64_t at = job->spans_outputs ? 0 : done;
    job->kernel(&terms, (fh_moment_totals){work->centres + at, work->totals.sums + at,
                                           work->totals.products + at});
    done += patch.count;
  }
}

static void store_tile(const measurement *job, fh_tile tile, const tile_totals *totals) {
  fh_row_scatter(&job->sum, job->sum.data, tile.start, tile.width, totals->sums);
  fh_row_scatter(&job->products, job->products.data, tile.start, tile.width, totals->products);
}

static void measure_parts(void *context, int64_t begin, int64_t end, void *scratch) {
  const measurement *job = context;
  workspace *work = scratch;
  for (int64_t item = begin; item < end; item++) {
    const fh_tile tile = fh_tile_at(&job->tiles, item % job->tiles.count);
    const size_t bytes = tile.width * sizeof(double);
    memset(work->totals.sums, 0, bytes);
    memset(work->totals.products, 0, bytes);
    fh_row_gather(&job->centre, job->centre.data, tile.start, tile.width, work->centres);
    const int64_t first = item / job->tiles.count * job->strips_per_part;
    for (int64_t i = first; i < fh_min(first + job->strips_per_part, job->strips.count); i++) {
      const fh_tile strip = fh_tile_at(&job->strips, i);
      const fh_tile down = job->spans_outputs ? strip : tile,
                    along = job->spans_outputs ? tile : strip;
      add_patch(job, (fh_patch){down.start, down.width, along.start, along.width}, work);
    }
    if (job->parts == 1) {
      store_tile(job, tile, &work->totals);
    } else {
      memcpy(job->part_totals[item].sums, work->totals.sums, bytes);
      memcpy(job->part_totals[item].products, work->totals.products, bytes);
    }
  }
}

static void merge_parts(const measurement *job) {
  for (int64_t index = 0; index < job->tiles.count; index++) {
    const fh_tile tile = fh_tile_at(&job->tiles, index);
    tile_totals *totals = &job->part_totals[index];
    for (int64_t part = 1; part < job->parts; part++) {
      const tile_totals *more = totals + part * job->tiles.count;
      for (int64_t i = 0; i < tile.width; i++) {
        totals->sums[i] += more->sums[i];
        totals->products[i] += more->products[i];
      }
    }
    store_tile(job, tile, totals);
  }
}

static void cut_work(measurement *job) {
  const fh_axes *kept = &job->input.outer, *folded = &job->input.inner;
  if (job->spans_outputs) {
    job->tiles = fh_tiling_of(kept, TILE);
    job->strips = fh_tiling_of(folded, PATCH / job->tiles.width);
  } else {
    // Neighbouring outputs often have neighbouring runs, as a batch's channels do.
    job->strips = fh_tiling_of(folded, STRIP);
    job->tiles = fh_tiling_of(kept, fh_min(TILE, STRIP / job->strips.width));
  }
  const int64_t worthwhile = folded->count / (PART_ELEMENTS / job->tiles.width);
  const int64_t parts = fh_max(fh_min(ENOUGH_TASKS / job->tiles.count, worthwhile), 1);
  job->strips_per_part = fh_ceil_div(job->strips.count, parts);
  job->parts = fh_ceil_div(job->strips.count, job->strips_per_part);
}

static fh_dtype kernel_type(const fh_operand *input, const fh_operand *factor) {
  const fh_dtype dtype = input->view.dtype;
  return factor->access == FH_ABSENT ? dtype : fh_promote(dtype, factor->view.dtype);
}

static void run_moments(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *operands = step->operands;
  char *const *bases = context->bases;
  const int kept_rank = operands[FH_MOMENTS_SUM].view.rank;
  const int folded_rank = operands[FH_MOMENTS_INPUT].view.rank - kept_rank;
  measurement job;
  job.type = kernel_type(&operands[FH_MOMENTS_INPUT], &operands[FH_MOMENTS_FACTOR]);
  fh_rows_open(&job.input, &operands[FH_MOMENTS_INPUT], bases, folded_rank, job.type);
  fh_rows_open(&job.factor, &operands[FH_MOMENTS_FACTOR], bases, folded_rank, job.type);
  fh_rows_open(&job.centre, &operands[FH_MOMENTS_CENTRE], bases, kept_rank, ACL_DOUBLE);
  fh_rows_open(&job.sum, &operands[FH_MOMENTS_SUM], bases, kept_rank, ACL_DOUBLE);
  fh_rows_open(&job.products, &operands[FH_MOMENTS_PRODUCTS], bases, kept_rank, ACL_DOUBLE);
  job.spans_outputs = fh_rows_are_interleaved(&job.input);
  job.part_totals = context->shared_scratch;
  cut_work(&job);
  const fh_moments_kernels *kernels = fh_moments_kernel_sets[fh_cpu_isa()];
  job.kernel = job.spans_outputs ? kernels->across : kernels->along;
  if (job.spans_outputs) fh_rows_transpose(&job.input);
  if (job.spans_outputs && job.factor.data) fh_rows_transpose(&job.factor);

  const int64_t terms = job.strips.width * job.strips_per_part;
  const double nanoseconds = (double)job.tiles.width * (2 + 0.1 * (double)terms);
  fh_parallel_for(job.tiles.count * job.parts, fh_grain_for(nanoseconds), measure_parts, &job);
  if (job.parts > 1) merge_parts(&job);
}

const fh_cpu_driver fh_cpu_moments = {run_moments};
