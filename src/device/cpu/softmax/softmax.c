#include "prim/softmax.h"

#include <math.h>

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"
#include "device/cpu/softmax/kernels/softmax.h"

FH_KERNEL_TABLES(fh_softmax_kernels, fh_softmax_kernel_sets);

enum {
  STRIP = 4096,
  BATCH_ELEMENTS = 1024,
  LONGEST_COLUMN = FH_SCRATCH_BYTES / (FH_SOFTMAX_COLUMNS * sizeof(float)),
  SHORT_ROW = 8,  // would leave most lanes idle
};

typedef struct {
  const fh_softmax_kernels *kernels;
  fh_dtype type;
  bool logarithm;
  fh_rows input, out;
  int64_t length;
  fh_tiling tiling;
} softmax;

static void whole_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const softmax *job = context;
  const int64_t batch = fh_min(FH_SOFTMAX_MOST_ROWS, BATCH_ELEMENTS / job->length + 1);
  for (fh_patch patch = {begin, 0, 0, job->length}; patch.first < end; patch.first += patch.count) {
    patch.count = fh_rows_in_run(&job->input, patch.first, fh_min(batch, end - patch.first));
    const fh_strips x = fh_patch_read(&job->input, patch, scratch);
    const fh_strips y = fh_patch_place(&job->out, patch, scratch);
    job->kernels->rows(job->type, job->logarithm, y, x, patch.count, patch.n);
    if (y.data == scratch) fh_patch_scatter(&job->out, patch, y);
  }
}

static void long_row(const softmax *job, char *input, char *out, void *buffer) {
  double largest = -INFINITY, sum = 0;
  for (int64_t start = 0; start < job->length; start += STRIP) {
    const int64_t n = fh_min(STRIP, job->length - start);
    const void *x = fh_row_read(&job->input, input, start, n, buffer);
    largest = fmax(largest, job->kernels->largest(job->type, x, n));
  }
  for (int64_t start = 0; start < job->length; start += STRIP) {
    const int64_t n = fh_min(STRIP, job->length - start);
    const void *x = fh_row_read(&job->input, input, start, n, buffer);
    sum += job->kernels->sum_exponentials(job->type, x, n, largest);
  }
  for (int64_t start = 0; start < job->length; start += STRIP) {
    const int64_t n = fh_min(STRIP, job->length - start);
    const void *x = fh_row_read(&job->input, input, start, n, buffer);
    void *y = fh_row_place(&job->out, out, start, n, buffer);
    job->kernels->finish(job->type, job->logarithm, y, x, n, largest, sum);
    if (y == buffer) fh_row_scatter(&job->out, out, start, n, y);
  }
}

static void long_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const softmax *job = context;
  for (int64_t index = begin; index < end; index++) {
    long_row(job, fh_row(&job->input, index), fh_row(&job->out, index), scratch);
  }
}

// The operands are transposed, and each lane has a softmax of its own.
static void column_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  const softmax *job = context;
  const fh_strips packed = {scratch, FH_SOFTMAX_COLUMNS * sizeof(float)};
  for (int64_t index = begin; index < end; index++) {
    const fh_tile tile = fh_tile_at(&job->tiling, index);
    const fh_patch patch = {0, job->length, tile.start, tile.width};
    fh_patch_gather(&job->input, patch, packed);
    job->kernels->columns(job->logarithm, scratch, job->length, tile.width);
    fh_patch_scatter(&job->out, patch, packed);
  }
}

static bool should_span_rows(const softmax *job) {
  if (job->type != ACL_FLOAT || job->length > LONGEST_COLUMN) return false;
  return fh_rows_are_interleaved(&job->input) ||
         (job->length <= SHORT_ROW && job->input.outer.shape[0] >= FH_SOFTMAX_COLUMNS);
}

static void run_softmax(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *input = &step->operands[FH_SOFTMAX_INPUT],
                   *out = &step->operands[FH_SOFTMAX_OUT];
  softmax job;
  job.kernels = fh_softmax_kernel_sets[fh_cpu_isa()];
  job.type =
      input->view.dtype == ACL_DOUBLE || out->view.dtype == ACL_DOUBLE ? ACL_DOUBLE : ACL_FLOAT;
  job.logarithm = ((const fh_softmax_params *)step->params)->logarithm;
  fh_rows_open(&job.input, input, context->bases, 1, job.type);
  fh_rows_open(&job.out, out, context->bases, 1, job.type);
  job.length = job.input.inner.count;
  const double nanoseconds = (job.type == ACL_FLOAT ? 0.2 : 4) * (double)job.length;

  if (should_span_rows(&job)) {
    fh_rows_transpose(&job.input);
    fh_rows_transpose(&job.out);
    job.tiling = fh_tiling_of(&job.input.inner, FH_SOFTMAX_COLUMNS);
    fh_parallel_for(job.tiling.count, fh_grain_for(2 * FH_SOFTMAX_COLUMNS * nanoseconds),
                    column_tiles, &job);
  } else {
    const bool fits = job.length * job.input.compute_size <= FH_SCRATCH_BYTES;
    fh_parallel_for(job.input.outer.count, fh_grain_for(10 + nanoseconds),
                    fits ? whole_rows : long_rows, &job);
  }
}

const fh_cpu_driver fh_cpu_softmax = {run_softmax};
