// Numbers of every dtype become integer keys of the same order, which order.c arranges.
#include "prim/sort.h"

#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"
#include "device/cpu/sort/keys.h"
#include "device/cpu/sort/order.h"

FH_KERNEL_TABLES(fh_sort_kernel_table, fh_sort_kernels);

_Static_assert(FH_SORT_WORDS_PER_KEY * sizeof(int64_t) * FH_SORT_LONGEST_SHORT_ROW <=
                   FH_SCRATCH_BYTES,
               "the keys of a short row, their positions and a spare copy fit the scratch");

typedef struct {
  fh_rows numbers, positions;
  const fh_sort_params *params;
  fh_keying keying;
  int64_t *workspace;
} sorting;

fh_keying fh_keying_of(fh_dtype dtype) {
  const fh_sort_kernel_table *kernels = fh_sort_kernels[fh_cpu_isa()];
  if (dtype == ACL_DOUBLE) return (fh_keying){kernels, ACL_DOUBLE, kernels->keys_of_f64};
  if (fh_dtype_is_float(dtype)) return (fh_keying){kernels, ACL_FLOAT, kernels->keys_of_f32};
  return (fh_keying){kernels, ACL_INT64, kernels->keys_of_i64};
}

static void sort_row(const sorting *job, int64_t index, int64_t *words, bool may_share) {
  const int64_t n = job->numbers.inner.count;
  const int64_t first = job->params->first, count = job->positions.inner.count;
  const fh_ordering row = {job->keying.kernels, words, words + n, words + 2 * n, n, may_share};
  const void *numbers = fh_row_read(&job->numbers, fh_row(&job->numbers, index), 0, n, row.spare);
  job->keying.make_keys(words, numbers, n, job->params->descending ? -1 : 0);
  fh_find_order(&row, first, first + count);
  fh_row_scatter(&job->positions, fh_row(&job->positions, index), 0, count, row.positions + first);
}

static void sort_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const sorting *job = context;
  const int64_t words_per_row = FH_SORT_WORDS_PER_KEY * job->numbers.inner.count;
  int64_t *words = job->workspace ? job->workspace + begin * words_per_row : scratch;
  for (int64_t index = begin; index < end; index++) sort_row(job, index, words, false);
}

static void run_sort(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *numbers = &step->operands[FH_SORT_KEYS];
  const fh_operand *workspace = &step->operands[FH_SORT_WORKSPACE];
  sorting job = {.params = step->params, .keying = fh_keying_of(numbers->view.dtype)};
  if (workspace->access) job.workspace = (int64_t *)fh_view_data(&workspace->view, context->bases);
  fh_rows_open(&job.numbers, numbers, context->bases, 1, job.keying.type);
  fh_rows_open(&job.positions, &step->operands[FH_SORT_POSITIONS], context->bases, 1, ACL_INT64);
  const int64_t rows = job.numbers.outer.count;
  if (rows == 1 && job.workspace) return sort_row(&job, 0, job.workspace, true);
  const int64_t nanoseconds = 50 + job.numbers.inner.count + 8 * job.positions.inner.count;
  fh_parallel_for(rows, fh_grain_for((double)nanoseconds), sort_rows, &job);
}

const fh_cpu_driver fh_cpu_sort = {run_sort};
