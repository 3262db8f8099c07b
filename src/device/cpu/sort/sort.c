// Keys of every dtype become integers of the same order, which a stable radix sort arranges.
#include "prim/sort.h"

#include "device/cpu/driver.h"
#include "device/cpu/pool.h"
#include "device/cpu/rows/rows.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, LONGEST_INSERTION = 48 };

typedef struct {
  uint64_t key;
  int64_t position;
} entry;

_Static_assert(2 * sizeof(entry) == FH_SORT_WORDS_PER_KEY * sizeof(int64_t) &&
                   2 * sizeof(entry) * FH_SORT_LONGEST_SHORT_ROW <= FH_SCRATCH_BYTES,
               "each key has two entries, in the workspace or the scratch");

typedef struct {
  fh_rows keys, positions;
  bool is_float, descending;
  entry *workspace;
} sorting;

// Negation, unlike the usual inversion, keeps the trailing zeros of a narrow float and joins the
// two zeros.
static int64_t ordinal_of_double(int64_t bits) {
  const int64_t infinity = INT64_C(0x7ff) << 52, magnitude = bits & INT64_MAX;
  if (magnitude > infinity) return infinity + (INT64_C(1) << 51);
  return bits < 0 ? -magnitude : magnitude;
}

// Returns the bits in which keys differ. Counting from the least key leaves the fewest.
static uint64_t make_entries(const sorting *job, entry *entries, const int64_t *words, int64_t n) {
  uint64_t least = UINT64_MAX, varying = 0;
  for (int64_t i = 0; i < n; i++) {
    const int64_t ordinal = job->is_float ? ordinal_of_double(words[i]) : words[i];
    const uint64_t key = (uint64_t)ordinal ^ (job->descending ? INT64_MAX : (uint64_t)INT64_MIN);
    entries[i] = (entry){key, i};
    if (key < least) least = key;
  }
  for (int64_t i = 0; i < n; i++) varying |= entries[i].key -= least;
  return varying;
}

static void insertion_sort(entry *entries, int64_t n) {
  for (int64_t next = 1; next < n; next++) {
    const entry moving = entries[next];
    int64_t i = next;
    for (; i > 0 && entries[i - 1].key > moving.key; i--) entries[i] = entries[i - 1];
    entries[i] = moving;
  }
}

static void sort_by_digit(entry *to, const entry *from, int64_t n, int shift) {
  int64_t starts[DIGITS] = {0};
  for (int64_t i = 0; i < n; i++) starts[(from[i].key >> shift) % DIGITS]++;
  for (int64_t digit = 0, start = 0; digit < DIGITS; digit++) {
    const int64_t count = starts[digit];
    starts[digit] = start;
    start += count;
  }
  for (int64_t i = 0; i < n; i++) to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
}

static void sort_row(const sorting *job, int64_t index, entry *entries) {
  const int64_t n = job->keys.inner.count;
  entry *spare = entries + n;
  fh_row_gather(&job->keys, fh_row(&job->keys, index), 0, n, spare);
  uint64_t varying = make_entries(job, entries, (const int64_t *)spare, n);
  if (n <= LONGEST_INSERTION) {
    insertion_sort(entries, n);
    varying = 0;
  }
  while (varying) {
    const int shift = __builtin_ctzll(varying);
    varying &= ~((uint64_t)(DIGITS - 1) << shift);
    entry *sorted = spare;
    sort_by_digit(sorted, entries, n, shift);
    spare = entries;
    entries = sorted;
  }
  int64_t *positions = (int64_t *)spare;
  for (int64_t i = 0; i < n; i++) positions[i] = entries[i].position;
  fh_row_scatter(&job->positions, fh_row(&job->positions, index), 0, n, positions);
}

static void sort_rows(void *context, int64_t begin, int64_t end, void *scratch) {
  const sorting *job = context;
  entry *entries = job->workspace ? job->workspace + 2 * begin * job->keys.inner.count : scratch;
  for (int64_t index = begin; index < end; index++) sort_row(job, index, entries);
}

static void run_sort(const fh_step *step, const fh_cpu_context *context) {
  const fh_operand *keys = &step->operands[FH_SORT_KEYS];
  const fh_operand *workspace = &step->operands[FH_SORT_WORKSPACE];
  sorting job;
  job.is_float = fh_dtype_is_float(keys->view.dtype);
  job.descending = ((const fh_sort_params *)step->params)->descending;
  job.workspace =
      workspace->access ? (entry *)fh_view_data(&workspace->view, context->bases) : NULL;
  fh_rows_open(&job.keys, keys, context->bases, 1, job.is_float ? ACL_DOUBLE : ACL_INT64);
  fh_rows_open(&job.positions, &step->operands[FH_SORT_POSITIONS], context->bases, 1, ACL_INT64);
  fh_parallel_for(job.keys.outer.count, fh_grain_for(20 + 10 * (double)job.keys.inner.count),
                  sort_rows, &job);
}

const fh_cpu_driver fh_cpu_sort = {run_sort};
