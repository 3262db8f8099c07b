// A task sweeps one block of queries over its keys. With few blocks, as in decoding, the keys are
// split among tasks too, and the parts merged.
#include <math.h>
#include <string.h>

#include "device/cpu/attention/sweep.h"
#include "device/cpu/driver.h"
#include "device/cpu/pool.h"
#include "device/cpu/scratch.h"

enum {
  ENOUGH_TASKS = 32,  // fixed, so that results do not depend on the number of threads
  FEWEST_SPLIT_KEYS = 8 * FH_KEY_TILE,  // of all the key heads of a block
  BUNDLED_ROW_BYTES = 4096,             // so that a tile of keys and one of values stay in L2
};

typedef struct {
  fh_member member;
  int64_t blocks, splits;  // for each key head, and for each block
  int64_t bundled;         // the key heads of a block
  int64_t tiles;           // the blocks of all batches and key heads
  int64_t first_task, first_part;
} share;

typedef struct {
  int member_count;
  int64_t tasks, split_keys, part_bytes;
  share shares[FH_ATTENTION_MAX_MEMBERS];
  _Alignas(64) char parts[];  // an fh_partial and its sums, for each task of a split block
} attention;

_Static_assert(sizeof(fh_sweep_memory) +
                       sizeof(float) * FH_SWEEP_ROWS * FH_ATTENTION_MAX_HEAD_SIZE <=
                   FH_SCRATCH_BYTES,
               "a sweep must fit in a thread's scratch");

static const share *share_of(const attention *a, int64_t task) {
  const share *s = &a->shares[a->member_count - 1];
  while (s->first_task > task) s--;
  return s;
}

static void find_block(const share *s, int64_t tile, fh_query_block *block) {
  if (s->bundled > 1) {
    for (int64_t p = 0; p < s->bundled; p++) {
      fh_find_panel(&s->member, tile * s->bundled + p, 0, &block->panels[p]);
    }
    block->panel_count = s->bundled;
    block->count = s->bundled * block->panels->count;
    return;
  }
  // Under a causal mask the last positions cost most, so they go first.
  const int64_t first = (s->blocks - 1 - tile % s->blocks) * FH_BLOCK;
  block->count = fh_min(FH_BLOCK, s->member.positions * s->member.group - first);
  block->panel_count = fh_ceil_div(block->count, FH_PANEL);
  for (int64_t p = 0; p < block->panel_count; p++) {
    fh_find_panel(&s->member, tile / s->blocks, first + p * FH_PANEL, &block->panels[p]);
  }
}

static fh_partial *part_of(const attention *a, const share *s, int64_t tile, int64_t split) {
  return (fh_partial *)(a->parts + (s->first_part + split * s->tiles + tile) * a->part_bytes);
}

// Joins another softmax to row i's, and gives the factors for the sums of the two.
static void join(fh_partial *into, int64_t i, float peak, float total, float factors[2]) {
  const float highest = fmaxf(into->peak[i], peak), base = highest == -INFINITY ? 0 : highest;
  factors[0] = expf(into->peak[i] - base);
  factors[1] = expf(peak - base);
  into->peak[i] = highest;
  into->total[i] = into->total[i] * factors[0] + total * factors[1];
}

static void store_copies(const fh_bound *operand, const fh_panel *panel, int64_t i, float value) {
  if (!operand->is_present) return;
  char *to = fh_query_row(operand, panel, i);
  const int64_t copies = operand->size, step = operand->inner_stride * (int64_t)sizeof value;
  for (int64_t copy = 0; copy < copies; copy++) memcpy(to + copy * step, &value, sizeof value);
}

// Query i of the panel is `row` of the result.
static void store_query(const fh_member *member, const fh_panel *panel, int64_t i,
                        fh_partial *result, int64_t row) {
  const fh_bound *sink = &member->operands[FH_ATTENTION_SINK];
  const fh_bound *out = &member->operands[FH_ATTENTION_OUT];
  float factors[2] = {1}, *sums = fh_float_row(result->sums, row);
  if (result->total[row] == 0) memset(sums, 0, out->size * sizeof *sums);
  if (sink->is_present) {
    float score;
    const int64_t offset = panel->head[i] * sink->inner_stride * fh_dtype_size(sink->dtype);
    fh_cpu_widen(&sink->conversion, &score, sink->data + offset, 1, 1);
    join(result, row, score, 1, factors);
  }
  const float total = result->total[row];
  fh_store_row(member, out, fh_query_row(out, panel, i), sums, total == 0 ? 0 : factors[0] / total);
  store_copies(&member->operands[FH_ATTENTION_PEAK], panel, i, result->peak[row]);
  store_copies(&member->operands[FH_ATTENTION_TOTAL], panel, i, total);
}

static void store_block(const fh_member *member, const fh_query_block *block, fh_partial *result) {
  for (int64_t p = 0, row = 0; p < block->panel_count; p++) {
    for (int64_t i = 0; i < block->panels[p].count; i++)
      store_query(member, &block->panels[p], i, result, row++);
  }
}

// Neighbouring tasks take the same keys of neighbouring heads, which often share pages.
static void attend(void *context, int64_t begin, int64_t end, void *scratch) {
  const attention *a = context;
  fh_sweep_memory *memory = scratch;
  for (int64_t task = begin; task < end; task++) {
    const share *s = share_of(a, task);
    const int64_t tile = (task - s->first_task) % s->tiles,
                  split = (task - s->first_task) / s->tiles;
    fh_query_block block;
    find_block(s, tile, &block);
    const fh_panel *last = &block.panels[block.panel_count - 1];
    fh_key_range keys =
        fh_keys_in_band(&s->member, block.panels->position[0], last->position[last->count - 1]);
    keys.begin = fh_max(keys.begin, split * a->split_keys);
    keys.end = fh_min(keys.end, (split + 1) * a->split_keys);
    fh_sweep(&s->member, &block, keys, memory);
    if (s->splits == 1) {
      store_block(&s->member, &block, &memory->result);
      continue;
    }
    fh_partial *part = part_of(a, s, tile, split);
    *part = memory->result;
    part->sums.data =
        memcpy(part + 1, part->sums.data, block.count * part->sums.stride * sizeof(float));
  }
}

// The first task of each split block merges it.
static void merge(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const attention *a = context;
  for (int64_t task = begin; task < end; task++) {
    const share *s = share_of(a, task);
    const int64_t tile = task - s->first_task;
    if (s->splits == 1 || tile >= s->tiles) continue;
    fh_query_block block;
    find_block(s, tile, &block);
    fh_partial *whole = part_of(a, s, tile, 0);
    for (int64_t split = 1; split < s->splits; split++) {
      const fh_partial *part = part_of(a, s, tile, split);
      for (int64_t i = 0; i < block.count; i++) {
        if (part->total[i] == 0) continue;
        float factors[2];
        join(whole, i, part->peak[i], part->total[i], factors);
        s->member.rows->blend(fh_float_row(whole->sums, i), factors[0], fh_float_row(part->sums, i),
                              factors[1], s->member.value_size);
      }
    }
    store_block(&s->member, &block, whole);
  }
}

// Key heads whose rows lie side by side are read together.
static int64_t count_bundled(const fh_member *m) {
  const int64_t *step = m->operands[FH_ATTENTION_KEY].step;
  const int64_t apart = fh_abs(step[FH_ATTENTION_HEAD]);
  if (m->positions * m->group > FH_FEW_QUERIES || apart >= fh_abs(step[FH_ATTENTION_POSITION]))
    return 1;
  int64_t count = fh_max(fh_min(FH_MOST_BUNDLED, BUNDLED_ROW_BYTES / fh_max(apart, 1)), 1);
  while (m->key_heads % count != 0) count--;
  return count;
}

// Returns the number of parts.
static int64_t cut_into_tasks(attention *a, double *nanoseconds) {
  double keys = 0;
  a->part_bytes = sizeof(fh_partial);
  for (share *s = a->shares; s < a->shares + a->member_count; s++) {
    const fh_member *m = &s->member;
    s->bundled = count_bundled(m);
    const int64_t queries = m->positions * m->group, rows = s->bundled * fh_min(queries, FH_BLOCK);
    s->blocks = fh_ceil_div(queries, FH_BLOCK);
    s->tiles = m->batches * m->key_heads / s->bundled * s->blocks;
    keys += (double)s->tiles * m->params.keys;
    *nanoseconds += s->tiles * (m->params.keys + 8.0) * (0.1 * s->bundled + 0.02 * rows) *
                    (m->key_size + m->value_size);
    a->part_bytes = fh_max(a->part_bytes,
                           sizeof(fh_partial) + sizeof(float) * rows * fh_pitch_of(m->value_size));
  }
  // Rounding up can double the parts.
  const int64_t room = (FH_SHARED_SCRATCH_BYTES - (int64_t)sizeof *a) / a->part_bytes / 2;
  const int64_t even_share = (int64_t)fmin(keys / fh_min(ENOUGH_TASKS, room), 0x1p60) + 1;
  a->split_keys =
      fh_round_up(fh_max(even_share, FEWEST_SPLIT_KEYS / a->shares->bundled), FH_KEY_TILE);
  int64_t parts = a->tasks = 0;
  for (share *s = a->shares; s < a->shares + a->member_count; s++) {
    s->splits = fh_max(fh_ceil_div(s->member.params.keys, a->split_keys), 1);
    s->first_task = a->tasks;
    s->first_part = parts;
    a->tasks += s->tiles * s->splits;
    if (s->splits > 1) parts += s->tiles * s->splits;
  }
  return parts;
}

static void run_attention(const fh_step *step, const fh_cpu_context *context) {
  if (fh_attention_find_fault(step, context->bases, context->fault)) return;
  attention *a = context->shared_scratch;
  a->member_count = fh_attention_members(step);
  for (int i = 0; i < a->member_count; i++) {
    fh_bind_member(&a->shares[i].member, step, i, context->bases);
  }
  double nanoseconds = 0;
  const int64_t parts = cut_into_tasks(a, &nanoseconds);
  fh_parallel_for(a->tasks, fh_grain_for(nanoseconds / a->tasks), attend, a);
  if (parts > 0) fh_parallel_for(a->tasks, fh_grain_for(0.02 * a->part_bytes), merge, a);
}

const fh_cpu_driver fh_cpu_attention = {run_attention};
