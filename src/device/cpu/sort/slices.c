// Rows are sorted by their first column, and those that tie by the next. A column is thus read only
// for the rows that it can still tell apart.
#include <string.h>

#include "base/arith.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/driver.h"
#include "device/cpu/sort/keys.h"
#include "device/cpu/sort/order.h"
#include "prim/sort_slices.h"

enum { SKIPPED_BYTES = 64 };

// Places [start, start + count) of the order, whose rows agree before `column`.
typedef struct {
  int32_t start, count;
  int64_t column;
} tie;

typedef struct {
  const char *rows;
  int64_t columns, size;  // of a row, and of an element
  fh_conversion widening;
  fh_keying keying;
  int64_t *order, *keys, *positions, *spare;
  tie *pending;  // each has two rows or more, so there is room for them all
  int64_t pending_count;
} sorting;

static const char *element_at(const sorting *job, int64_t row, int64_t column) {
  return job->rows + (row * job->columns + column) * job->size;
}

// Passes over blocks of columns in which all the rows have the same bits, as duplicates do.
static int64_t skip_shared_columns(const sorting *job, tie rows) {
  const int64_t *order = job->order + rows.start, block = SKIPPED_BYTES / job->size;
  for (int64_t column = rows.column; column < job->columns; column += block) {
    const int64_t bytes = fh_min(block, job->columns - column) * job->size;
    const char *first = element_at(job, order[0], column);
    for (int64_t i = 1; i < rows.count; i++) {
      if (memcmp(first, element_at(job, order[i], column), bytes) != 0) return column;
    }
  }
  return job->columns;
}

FH_INLINE void gather_sized(const sorting *job, tie rows, char *to, int64_t size) {
  for (int64_t i = 0; i < rows.count; i++) {
    memcpy(to + i * size, element_at(job, job->order[rows.start + i], rows.column), size);
  }
}

static void make_keys(const sorting *job, tie rows) {
  char *stored = (char *)job->positions;
  if (job->size == 8) gather_sized(job, rows, stored, 8);
  if (job->size == 4) gather_sized(job, rows, stored, 4);
  if (job->size == 2) gather_sized(job, rows, stored, 2);
  if (job->size == 1) gather_sized(job, rows, stored, 1);
  fh_cpu_widen(&job->widening, job->spare, stored, 1, rows.count);
  job->keying.make_keys(job->keys, job->spare, rows.count, 0);
}

static void break_tie(sorting *job, tie rows) {
  make_keys(job, rows);
  const int64_t *keys = job->keys, *positions = job->positions;
  fh_find_order(
      &(fh_ordering){job->keying.kernels, keys, job->positions, job->spare, rows.count, true}, 0,
      rows.count);
  int64_t *order = job->order + rows.start;
  for (int64_t i = 0; i < rows.count; i++) job->spare[i] = order[positions[i]];
  memcpy(order, job->spare, rows.count * sizeof *order);
  if (rows.column + 1 == job->columns) return;
  for (int32_t first = 0, end = 0; first < rows.count; first = end) {
    while (end < rows.count && keys[positions[end]] == keys[positions[first]]) end++;
    if (end - first == 1) continue;
    job->pending[job->pending_count++] = (tie){rows.start + first, end - first, rows.column + 1};
  }
}

static void run_sort_slices(const fh_step *step, const fh_cpu_context *context) {
  const fh_view *rows = fh_view_of(step, FH_SORT_SLICES_ROWS);
  const int64_t n = rows->shape[0];
  const fh_keying keying = fh_keying_of(rows->dtype);
  int64_t *order = (void *)fh_view_data(fh_view_of(step, FH_SORT_SLICES_POSITIONS), context->bases);
  int64_t *words = (void *)fh_view_data(fh_view_of(step, FH_SORT_SLICES_WORKSPACE), context->bases);
  sorting job = {fh_view_data(rows, context->bases),
                 rows->shape[1],
                 fh_dtype_size(rows->dtype),
                 fh_cpu_conversion(keying.type, rows->dtype),
                 keying,
                 order,
                 words,
                 words + n,
                 words + 2 * n,
                 (tie *)(words + 3 * n)};
  for (int64_t i = 0; i < n; i++) order[i] = i;
  job.pending[job.pending_count++] = (tie){0, (int32_t)n, 0};
  while (job.pending_count > 0) {
    tie next = job.pending[--job.pending_count];
    next.column = skip_shared_columns(&job, next);
    if (next.column < job.columns) break_tie(&job, next);
  }
}

const fh_cpu_driver fh_cpu_sort_slices = {run_sort_slices};
