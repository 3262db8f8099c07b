#include "device/cpu/gemm/dot_job.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"

FH_KERNEL_TABLES(fh_gemm_row_kernels, fh_gemm_rows);

// The unit of sharing: threads then seldom write to the same cache line.
enum { ITEM_COLUMNS = 16 };

enum {
  BLOCK_SUMS = 16 << 10,
  // Every range starts cold streams and prepares x anew, so a short job gives each thread just one.
  RANGE_NANOSECONDS = 100000,
};

typedef struct {
  char room[FH_DOT_ROOM_BYTES];
  float sums[BLOCK_SUMS];
  float x[FH_DOT_MAX_X_ELEMENTS];
} workspace;
_Static_assert(sizeof(workspace) <= FH_SCRATCH_BYTES, "a block must fit in a thread's scratch");

static fh_float_rows rows_of_x(const fh_dot_job *job, const char *x, workspace *w) {
  if (job->x_dtype == ACL_FLOAT && job->x_step == 1) return (fh_float_rows){(float *)x, job->x_row};
  const fh_conversion widening = fh_cpu_conversion(ACL_FLOAT, job->x_dtype);
  const fh_float_rows rows = {w->x, job->depth};
  for (int64_t i = 0; i < job->m; i++) {
    fh_cpu_widen(&widening, fh_float_row(rows, i), x + i * job->x_row * widening.from_size,
                 job->x_step, job->depth);
  }
  return rows;
}

static void run_columns(const fh_dot_job *job, const int64_t *offset, int64_t begin, int64_t end,
                        workspace *w) {
  const fh_gemm_row_kernels *kernels = fh_gemm_rows[fh_cpu_isa()];
  const int64_t width = fh_min(job->most_columns, BLOCK_SUMS / job->m);
  fh_dots block = {
      .m = job->m,
      .depth = job->depth,
      .x = rows_of_x(job, job->x + offset[FH_DOT_X], w),
      .out = {w->sums, width},
      .w = job->w,
  };
  for (int64_t column = begin; column < end; column += width) {
    block.n = fh_min(end - column, width);
    block.w.data = job->w.data + offset[FH_DOT_W] + column * job->w.stride;
    job->multiply(job, &block, column, w->room);

    fh_gemm_ending ending = job->ending;
    ending.rows = block.m;
    ending.columns = block.n;
    ending.sums = block.out.data;
    ending.sums_row = block.out.stride;
    ending.out += offset[FH_DOT_OUT] + column * fh_dtype_size(ending.out_dtype);
    if (ending.addend) {
      ending.addend += offset[FH_DOT_ADDEND] + column * fh_dtype_size(ending.addend_dtype);
    }
    kernels->finish(&ending);
  }
}

static void run_items(void *context, int64_t begin, int64_t end, void *scratch) {
  const fh_dot_job *job = context;
  const int64_t batch_items = fh_ceil_div(job->n, ITEM_COLUMNS);
  while (begin < end) {
    const int64_t first = begin % batch_items, count = fh_min(end - begin, batch_items - first);
    int64_t offset[FH_DOT_ADDEND + 1] = {0};
    if (begin >= batch_items) {
      fh_cursor cursor;
      fh_cursor_seek(&cursor, &job->batches, job->batches.rank, begin / batch_items);
      memcpy(offset, cursor.offset, sizeof offset);
    }
    run_columns(job, offset, first * ITEM_COLUMNS, fh_min((first + count) * ITEM_COLUMNS, job->n),
                scratch);
    begin += count;
  }
}

void fh_dot_job_run(fh_dot_job *job) {
  const double weight_nanoseconds = 0.004 * fh_dtype_bits(job->w.dtype) + 0.02 * (double)job->m;
  const double item_nanoseconds =
      weight_nanoseconds * (double)(fh_min(job->n, ITEM_COLUMNS) * job->depth);
  const int64_t items = fh_nest_count(&job->batches) * fh_ceil_div(job->n, ITEM_COLUMNS);
  const int64_t range = fh_min(fh_ceil_div(items, fh_thread_count()),
                               (int64_t)(RANGE_NANOSECONDS / item_nanoseconds));
  fh_parallel_for(items, fh_max(range, fh_grain_for(item_nanoseconds)), run_items, job);
}
