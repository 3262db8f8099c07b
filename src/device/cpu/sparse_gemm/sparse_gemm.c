// A counting sort groups the terms by their row of the output. Each row then has one writer, which
// sums its terms in order, so there are no atomics and any number of threads gives the same bits.
#include "prim/sparse_gemm.h"

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"
#include "device/cpu/sparse_gemm/kernels/sparse_gemm.h"
#include "prim/indexing.h"

FH_KERNEL_TABLES(fh_sparse_gemm_kernel_table, fh_sparse_gemm_kernels);

enum { TILE_COLUMNS = 4096 };

// A batch of matrices.
typedef struct {
  fh_rows batch;
  int64_t row_bytes;  // from row to row
} matrices;

typedef struct {
  matrices out, addend, source;
  int64_t rows, width, tiles_per_row;
  int64_t *starts;  // row r has terms [starts[r], starts[r + 1])
  fh_sparse_term *terms;
  fh_row_sum_kernel *kernel;
} product;

static void open_matrices(matrices *opened, const fh_operand *operand, char *const *bases) {
  const fh_view *view = &operand->view;
  fh_rows_open(&opened->batch, operand, bases, 2, view->dtype);
  if (!operand->access) return;
  opened->row_bytes = view->stride[view->rank - 2] * fh_dtype_size(view->dtype);
}

FH_INLINE int64_t entry_of(const fh_step *step, int operand, char *const *bases, int64_t i) {
  const fh_view *list = fh_view_of(step, operand);
  return fh_read_index(list, bases, i * list->stride[0]);
}

static double weight_of(const fh_operand *weights, char *const *bases, int64_t i) {
  if (!weights->access) return 1;
  const char *data = fh_view_data(&weights->view, bases);
  float single;
  double wide;
  if (weights->view.dtype == ACL_FLOAT) {
    memcpy(&single, data + i * weights->view.stride[0] * (int64_t)sizeof single, sizeof single);
    return single;
  }
  memcpy(&wide, data + i * weights->view.stride[0] * (int64_t)sizeof wide, sizeof wide);
  return wide;
}

static bool report(const fh_step *step, const fh_cpu_context *context, int operand, int64_t i,
                   int64_t limit) {
  *context->fault = (fh_fault){FH_FAULT_INDEX, fh_view_of(step, operand)->slot, i,
                               entry_of(step, operand, context->bases, i), limit};
  return false;
}

// Leaves the start of row r in starts[r + 1], where placing its terms turns it into its end.
static bool count_terms(product *job, const fh_step *step, const fh_cpu_context *context) {
  const fh_negative_rule negative = ((const fh_sparse_gemm *)step->params)->negative;
  const fh_view *source = fh_view_of(step, FH_SPARSE_SOURCE);
  const int64_t sources = source->shape[source->rank - 2];
  memset(job->starts, 0, (job->rows + 2) * sizeof *job->starts);
  for (int64_t i = 0; i < fh_view_of(step, FH_SPARSE_TO)->shape[0]; i++) {
    int64_t row = entry_of(step, FH_SPARSE_TO, context->bases, i);
    if (row < 0 && negative == FH_NEGATIVE_DROPS_TERM) continue;
    if (row < 0 && negative == FH_NEGATIVE_WRAPS) row += job->rows;
    if (row < 0 || row >= job->rows) return report(step, context, FH_SPARSE_TO, i, job->rows);
    if (step->operands[FH_SPARSE_FROM].access &&
        (uint64_t)entry_of(step, FH_SPARSE_FROM, context->bases, i) >= (uint64_t)sources) {
      return report(step, context, FH_SPARSE_FROM, i, sources);
    }
    job->starts[row + 2]++;
  }
  for (int64_t row = 0; row < job->rows; row++) job->starts[row + 2] += job->starts[row + 1];
  return true;
}

static void place_terms(product *job, const fh_step *step, char *const *bases) {
  const bool drops = ((const fh_sparse_gemm *)step->params)->negative == FH_NEGATIVE_DROPS_TERM;
  const bool has_from = step->operands[FH_SPARSE_FROM].access;
  for (int64_t i = 0; i < fh_view_of(step, FH_SPARSE_TO)->shape[0]; i++) {
    const int64_t row = entry_of(step, FH_SPARSE_TO, bases, i);
    if (row < 0 && drops) continue;
    const int64_t from = has_from ? entry_of(step, FH_SPARSE_FROM, bases, i) : i;
    job->terms[job->starts[(row < 0 ? row + job->rows : row) + 1]++] = (fh_sparse_term){
        from * job->source.row_bytes, weight_of(&step->operands[FH_SPARSE_WEIGHTS], bases, i)};
  }
}

// Rows [first, end) of one tile of columns, in one matrix of the batch.
static void sum_rows(const product *job, int64_t panel, int64_t first, int64_t end) {
  const int64_t matrix = panel / job->tiles_per_row;
  const int64_t column = panel % job->tiles_per_row * TILE_COLUMNS;
  const int64_t skipped = column * job->out.batch.element_size;
  char *out = fh_row(&job->out.batch, matrix) + skipped;
  const char *addend = job->addend.batch.data ? fh_row(&job->addend.batch, matrix) + skipped : NULL;
  fh_row_sum sum = {.source = fh_row(&job->source.batch, matrix) + skipped,
                    .width = fh_min(TILE_COLUMNS, job->width - column)};
  for (int64_t row = first; row < end; row++) {
    sum.out = out + row * job->out.row_bytes;
    sum.addend = addend ? addend + row * job->addend.row_bytes : NULL;
    sum.terms = job->terms + job->starts[row];
    sum.term_count = job->starts[row + 1] - job->starts[row];
    sum.terms_beyond = job->starts[job->rows] - job->starts[row + 1];
    if (sum.term_count > 0 || sum.addend != sum.out) job->kernel(&sum);
  }
}

static void sum_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const product *job = context;
  while (begin < end) {
    const int64_t first = begin % job->rows, count = fh_min(end - begin, job->rows - first);
    sum_rows(job, begin / job->rows, first, first + count);
    begin += count;
  }
}

static fh_row_sum_kernel *kernel_for(fh_dtype dtype) {
  const fh_sparse_gemm_kernel_table *kernels = fh_sparse_gemm_kernels[fh_cpu_isa()];
  if (dtype == ACL_FLOAT) return kernels->f32;
  if (dtype == ACL_DOUBLE) return kernels->f64;
  return dtype == ACL_BF16 ? kernels->bf16 : kernels->f16;
}

static void run_sparse_gemm(const fh_step *step, const fh_cpu_context *context) {
  const fh_view *out = fh_view_of(step, FH_SPARSE_OUT);
  product job = {.rows = out->shape[out->rank - 2],
                 .width = out->shape[out->rank - 1],
                 .kernel = kernel_for(out->dtype)};
  job.tiles_per_row = fh_ceil_div(job.width, TILE_COLUMNS);
  job.starts = (int64_t *)fh_view_data(fh_view_of(step, FH_SPARSE_WORKSPACE), context->bases);
  job.terms = (fh_sparse_term *)(job.starts + job.rows + 2);
  open_matrices(&job.out, &step->operands[FH_SPARSE_OUT], context->bases);
  open_matrices(&job.addend, &step->operands[FH_SPARSE_ADDEND], context->bases);
  open_matrices(&job.source, &step->operands[FH_SPARSE_SOURCE], context->bases);
  if (!count_terms(&job, step, context)) return;
  place_terms(&job, step, context->bases);
  const double passes = 1 + (double)job.starts[job.rows] / (double)job.rows;
  const double nanoseconds = passes * (3 + 0.1 * (double)fh_min(job.width, TILE_COLUMNS));
  fh_parallel_for(job.out.batch.outer.count * job.tiles_per_row * job.rows,
                  fh_grain_for(nanoseconds), sum_tiles, &job);
}

const fh_cpu_driver fh_cpu_sparse_gemm = {run_sparse_gemm};
