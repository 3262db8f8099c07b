// Terms are added strictly in order, so that sums of positive terms never decrease. Vectors
// therefore span rows, where the layout allows it.
#include "prim/scan.h"

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/reduce/kernels/reduce.h"
#include "device/cpu/rows/rows.h"

FH_KERNEL_TABLES(fh_reduce_kernels, fh_reduce_kernel_sets);

enum { STRIP = 512 };

typedef struct {
  fh_dtype type;
  fh_rows input, out;
  int64_t length;
  fh_tiling tiling;
} scan;

static fh_wide accumulate(fh_dtype type, fh_wide *x, int64_t n, fh_wide carried) {
  if (type == ACL_DOUBLE) {
    double sum = carried.real;
    for (int64_t i = 0; i < n; i++) x[i].real = sum += x[i].real;
  } else {
    uint64_t sum = carried.integer;
    for (int64_t i = 0; i < n; i++) x[i].integer = (int64_t)(sum += x[i].integer);
  }
  return x[n - 1];
}

static void scan_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const scan *job = context;
  for (int64_t index = begin; index < end; index++) {
    char *input = fh_row(&job->input, index), *out = fh_row(&job->out, index);
    fh_wide sum = {0};
    for (int64_t start = 0; start < job->length; start += STRIP) {
      const int64_t n = fh_min(STRIP, job->length - start);
      fh_row_gather(&job->input, input, start, n, scratch);
      sum = accumulate(job->type, scratch, n, sum);
      fh_row_scatter(&job->out, out, start, n, scratch);
    }
  }
}

// The operands are transposed: each row is added to the sum of those above it.
static void scan_columns(void *context, int64_t begin, int64_t end, void *scratch) {
  const scan *job = context;
  const fh_reduce_kernels *kernels = fh_reduce_kernel_sets[fh_cpu_isa()];
  fh_wide *sums = scratch, *buffer = sums + STRIP;
  for (int64_t index = begin; index < end; index++) {
    const fh_tile tile = fh_tile_at(&job->tiling, index);
    for (int64_t i = 0; i < job->length; i++) {
      const fh_strips x =
          fh_patch_read(&job->input, (fh_patch){i, 1, tile.start, tile.width}, buffer);
      kernels->across(&(fh_terms){job->type, FH_FOLD_SUM, x, x, 1, tile.width}, sums, i > 0);
      fh_row_scatter(&job->out, fh_row(&job->out, i), tile.start, tile.width, sums);
    }
  }
}

static void run_scan(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *out = &step->operands[FH_SCAN_OUT];
  scan job;
  job.type = fh_dtype_is_float(out->view.dtype) ? ACL_DOUBLE : ACL_INT64;
  fh_rows_open(&job.input, &step->operands[FH_SCAN_INPUT], context->bases, 1, job.type);
  fh_rows_open(&job.out, out, context->bases, 1, job.type);
  job.length = job.input.inner.count;
  if (!fh_rows_are_interleaved(&job.input)) {
    fh_parallel_for(job.input.outer.count, fh_grain_for(20 + (double)job.length), scan_rows, &job);
    return;
  }
  fh_rows_transpose(&job.input);
  fh_rows_transpose(&job.out);
  job.tiling = fh_tiling_of(&job.input.inner, STRIP);
  const double nanoseconds = (20 + 0.2 * (double)job.tiling.width) * (double)job.length;
  fh_parallel_for(job.tiling.count, fh_grain_for(nanoseconds), scan_columns, &job);
}

const fh_cpu_driver fh_cpu_scan = {run_scan};
