// An entry packs the leading bits of a key above its position. Entries are therefore distinct, and
// sorting them as plain integers is stable. Those whose leading bits tie are packed again from the
// bits that were left out.
#include "device/cpu/sort/order.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/pool.h"

enum {
  PACKED_KEY_BITS = 32,
  DIGIT_BITS = 8,
  DIGITS = 1 << DIGIT_BITS,
  LONGEST_RANKED = 96,
  LONGEST_CACHED = 1 << 15,  // entries and their spare copy fit L2
};

// Some entries, of which only places [first, end) need be right. Those may reach past either end.
typedef struct {
  int64_t *entries, *spare;
  int64_t count, first, end;
} run;

static run part_of(run whole, int64_t start, int64_t count) {
  return (run){whole.entries + start, whole.spare + start, count, whole.first - start,
               whole.end - start};
}

static int64_t wanted_count(run some) {
  return fh_min(some.end, some.count) - fh_max(some.first, 0);
}

static int bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

// Afterwards ends[d] is the end of the entries whose digit is d.
static void distribute(int64_t *to, const int64_t *from, int64_t n, int shift, int64_t *ends) {
  memset(ends, 0, DIGITS * sizeof *ends);
  for (int64_t i = 0; i < n; i++) ends[from[i] >> shift & (DIGITS - 1)]++;
  for (int64_t digit = 0, start = 0; digit < DIGITS; digit++) {
    const int64_t count = ends[digit];
    ends[digit] = start;
    start += count;
  }
  for (int64_t i = 0; i < n; i++) to[ends[from[i] >> shift & (DIGITS - 1)]++] = from[i];
}

// Returns the array in which the result lies.
static int64_t *sort_from_lowest_digit(run some, uint64_t varying) {
  int64_t ends[DIGITS], *from = some.entries, *to = some.spare;
  while (varying) {
    const int shift = __builtin_ctzll(varying);
    varying &= ~((uint64_t)(DIGITS - 1) << shift);
    int64_t *sorted = to;
    distribute(sorted, from, some.count, shift, ends);
    to = from;
    from = sorted;
  }
  return from;
}

static void sort_entries(const fh_sort_kernel_table *kernels, run some, uint64_t varying,
                         int64_t *result, bool may_share);

typedef struct {
  const fh_sort_kernel_table *kernels;
  run whole;
  uint64_t varying;
  int64_t *result;
  int64_t bounds[DIGITS + 1];
} buckets;

static void sort_buckets(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const buckets *job = context;
  for (int64_t digit = begin; digit < end; digit++) {
    const int64_t start = job->bounds[digit];
    sort_entries(job->kernels, part_of(job->whole, start, job->bounds[digit + 1] - start),
                 job->varying, job->result + start, false);
  }
}

// `varying` has the bits in which keys may differ. `result` is either of the run's arrays.
static void sort_entries(const fh_sort_kernel_table *kernels, run some, uint64_t varying,
                         int64_t *result, bool may_share) {
  const int64_t *sorted;
  if (!varying || some.count < 2 || wanted_count(some) <= 0) {
    sorted = some.entries;
  } else if (some.count <= LONGEST_RANKED) {
    kernels->sort_by_rank(some.spare, some.entries, some.count);
    sorted = some.spare;
  } else if (some.count <= LONGEST_CACHED && 2 * wanted_count(some) > some.count) {
    sorted = sort_from_lowest_digit(some, varying);
  } else {
    // The highest digit makes buckets that fit the cache, and some that need no sorting.
    const int shift = (int)fh_max(bit_length(varying) - DIGIT_BITS, __builtin_ctzll(varying));
    buckets job = {kernels,
                   {some.spare, some.entries, some.count, some.first, some.end},
                   varying & ((UINT64_C(1) << shift) - 1),
                   result};
    distribute(some.spare, some.entries, some.count, shift, job.bounds + 1);
    return may_share ? fh_parallel_for(DIGITS, 1, sort_buckets, &job)
                     : sort_buckets(&job, 0, DIGITS, NULL);
  }
  if (sorted != result) memcpy(result, sorted, some.count * sizeof *result);
}

// The entries come as ascending positions. The wanted ones leave as positions in order of key.
static void arrange(const fh_ordering *row, run some) {
  const int64_t *keys = row->keys;
  int64_t *entries = some.entries, least = INT64_MAX, most = INT64_MIN;
  uint64_t differing = 0;
  for (int64_t i = 0; i < some.count; i++) {
    const int64_t key = keys[entries[i]];
    least = fh_min(least, key);
    most = fh_max(most, key);
    differing |= key ^ keys[entries[0]];
  }
  if (!differing) return;
  const int position_bits = bit_length(row->length - 1), lowest = __builtin_ctzll(differing);
  const int span = bit_length((uint64_t)most - least);
  const int shift = (int)fh_max(span - fh_min(PACKED_KEY_BITS, 63 - position_bits), lowest);
  for (int64_t i = 0; i < some.count; i++) {
    entries[i] |= (int64_t)(((uint64_t)keys[entries[i]] - least) >> shift << position_bits);
  }
  const uint64_t varying = ((UINT64_C(1) << (span - shift)) - 1) << position_bits;
  sort_entries(row->kernels, some, varying, entries, row->may_share);

  const int64_t position_mask = (INT64_C(1) << position_bits) - 1;
  int64_t start = fh_max(some.first, 0);
  const int64_t end = fh_min(some.end, some.count);
  if (shift == lowest) {
    for (; start < end; start++) entries[start] &= position_mask;
    return;
  }
  while (start > 0 && (entries[start - 1] ^ entries[start]) <= position_mask) start--;
  for (int64_t next = start; start < end; start = next) {
    const int64_t leader = entries[start];
    while (next < some.count && (entries[next] ^ leader) <= position_mask) {
      entries[next++] &= position_mask;
    }
    if (next - start > 1) arrange(row, part_of(some, start, next - start));
  }
}

static void list_all(int64_t *positions, int64_t count) {
  for (int64_t i = 0; i < count; i++) positions[i] = i;
}

// The k-th least of some groups' minima has at least k keys at or below it, and seldom many more.
static int64_t list_candidates(const fh_ordering *row, int64_t k, int64_t groups) {
  fh_ordering minima = *row;
  minima.keys = row->spare;
  row->kernels->group_minima(row->spare, groups, row->keys, row->length);
  list_all(row->positions, groups);
  arrange(&minima, (run){row->positions, row->spare + groups, groups, k - 1, k});
  const int64_t bound = minima.keys[row->positions[k - 1]];
  return row->kernels->list_up_to(row->positions, row->keys, row->length, bound);
}

void fh_find_order(const fh_ordering *row, int64_t first, int64_t end) {
  const int64_t groups = fh_round_up(fh_max(2 * end, 16), FH_SORT_GROUP_STEP);
  int64_t count = row->length;
  if (4 * groups <= count) {
    count = list_candidates(row, end, groups);
  } else {
    list_all(row->positions, count);
  }
  arrange(row, (run){row->positions, row->spare, count, first, end});
}
