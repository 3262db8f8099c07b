// Each tile's weights are computed once, and give all three gradients. So that no two threads sum
// into the same rows, a key head's tiles of keys and panels of queries are each dealt into some
// hands: in round r, a task takes hand p of the keys and hand p + r of the queries. Most often
// there is one hand, and so one round.
#include "prim/attention_grad.h"

#include <string.h>

#include "device/cpu/attention/cover.h"
#include "device/cpu/driver.h"
#include "device/cpu/pool.h"

enum {
  ENOUGH_TASKS = 16,  // fixed, so that results do not depend on the number of threads
  FEWEST_HAND_TILES = 4,
  HAND_BYTES = 640 << 10,  // for its keys, its values and their gradients to stay in L2
  LARGEST_HEAD = 768,
};

typedef struct {
  fh_member member;
  int64_t hands, first_task;
} share;

typedef struct {
  int member_count;
  int64_t round;
  share shares[FH_ATTENTION_MAX_MEMBERS];
} gradients;

typedef struct {
  fh_cover cover;
  _Alignas(64) float weights[FH_KEY_TILE * FH_PANEL];
  float grads[FH_KEY_TILE * FH_PANEL], bias_grads[FH_KEY_TILE * FH_PANEL];
  float peak[FH_PANEL], share[FH_PANEL], delta[FH_PANEL];
  float rows[];
} workspace;

// A hand has one tile at least, of up to five buffers; a panel has five more.
_Static_assert(sizeof(workspace) + sizeof(float) * 5 * (FH_KEY_TILE + FH_PANEL) * LARGEST_HEAD <=
                   FH_SCRATCH_BYTES,
               "a task must fit in a thread's scratch");

typedef struct {
  const fh_member *member;
  workspace *memory;
  bool adds;  // to the gradients, which an earlier round has set
  bool pairs_keys, pairs_values;
  // For a hand of keys. `dotted` keys are pairs, or the same as `keys`; `values` may be pairs.
  fh_float_rows keys, dotted, values, key_grads, value_grads;
  // For a panel: its queries and their results' gradients, by rows and transposed.
  fh_float_rows queries, outs, query_lanes, out_lanes, query_grad_lanes;
} task;

static fh_float_rows from_row(fh_float_rows rows, int64_t row) {
  return (fh_float_rows){fh_float_row(rows, row), rows.stride};
}

static fh_float_rows take(float **next, int64_t rows, int64_t pitch) {
  *next += rows * pitch;
  return (fh_float_rows){*next - rows * pitch, pitch};
}

static void lay_out(task *t, int64_t keys) {
  const int64_t key_pitch = fh_pitch_of(t->member->key_size);
  const int64_t value_pitch = fh_pitch_of(t->member->value_size);
  float *next = t->memory->rows;
  t->queries = take(&next, FH_PANEL, key_pitch);
  t->outs = take(&next, FH_PANEL, value_pitch);
  t->query_lanes = take(&next, key_pitch, FH_PANEL);
  t->out_lanes = take(&next, value_pitch, FH_PANEL);
  t->query_grad_lanes = take(&next, key_pitch, FH_PANEL);
  t->keys = take(&next, keys, key_pitch);
  t->dotted = t->pairs_keys ? take(&next, keys, fh_pitch_of(key_pitch / 2)) : t->keys;
  t->values = take(&next, keys, t->pairs_values ? fh_pitch_of(value_pitch / 2) : value_pitch);
  t->key_grads = take(&next, keys, key_pitch);
  t->value_grads = take(&next, keys, value_pitch);
  memset(t->key_grads.data, 0, keys * (key_pitch + value_pitch) * sizeof(float));
}

static void load_keys(const task *t, fh_key_run run, int64_t row) {
  const fh_member *member = t->member;
  fh_row_list list;
  fh_list_keys(member, FH_ATTENTION_KEY, run, fh_float_row(t->keys, row), &list);
  member->rows->widen(from_row(t->keys, row), &list);
  if (t->pairs_keys) {
    fh_pair_up(&list);
    member->rows->widen(from_row(t->dotted, row), &list);
  }
  fh_list_keys(member, FH_ATTENTION_VALUE, run, fh_float_row(t->values, row), &list);
  if (t->pairs_values) fh_pair_up(&list);
  member->rows->widen(from_row(t->values, row), &list);
}

static void load_both_ways(const task *t, int operand, const fh_panel *panel, bool paired,
                           fh_float_rows rows, fh_float_rows lanes) {
  fh_row_list list;
  fh_list_queries(&t->member->operands[operand], panel, rows.data, &list);
  t->member->rows->widen(rows, &list);
  if (paired) fh_pair_up(&list);
  t->member->rows->transpose(lanes, &list);
}

static float statistic(const task *t, int operand, const fh_panel *panel, int64_t i) {
  float value = 0;
  if (i < panel->count) {
    memcpy(&value, fh_query_row(&t->member->operands[operand], panel, i), sizeof value);
  }
  return value;
}

static void load_panel(const task *t, const fh_panel *panel) {
  load_both_ways(t, FH_ATTENTION_QUERY, panel, t->pairs_keys, t->queries, t->query_lanes);
  load_both_ways(t, FH_ATTENTION_OUT, panel, t->pairs_values, t->outs, t->out_lanes);
  for (int64_t i = 0; i < fh_pitch_of(panel->count); i++) {
    const float total = statistic(t, FH_ATTENTION_TOTAL, panel, i);
    t->memory->share[i] = total == 0 ? 0 : 1 / total;
    t->memory->peak[i] = statistic(t, FH_ATTENTION_PEAK, panel, i);
    t->memory->delta[i] = statistic(t, FH_ATTENTION_DELTA, panel, i);
  }
}

static void add_row(const task *t, const fh_bound *operand, char *to, const float *row, int64_t n) {
  if (operand->inner_stride == 1) return t->member->rows->blend(to, 1, row, 1, n);
  for (int64_t k = 0; k < n; k++, to += operand->inner_stride * (int64_t)sizeof(float)) {
    float sum;
    memcpy(&sum, to, sizeof sum);
    sum += row[k];
    memcpy(to, &sum, sizeof sum);
  }
}

static void deliver(const task *t, const fh_bound *operand, char *to, float *row) {
  if (t->adds) return add_row(t, operand, to, row, operand->size);
  fh_store_row(t->member, operand, to, row, 1);
}

static void add_bias_grads(const task *t, const fh_panel *panel, int64_t first, int64_t keys) {
  const fh_bound *operand = &t->member->operands[FH_ATTENTION_BIAS_GRAD];
  const fh_float_rows rows = {t->memory->cover.widened, FH_KEY_TILE};
  fh_untranspose(t->member, rows, t->memory->bias_grads, panel->count, keys);
  const int64_t offset = first * operand->inner_stride * (int64_t)sizeof(float);
  for (int64_t i = 0; i < panel->count; i++) {
    add_row(t, operand, fh_query_row(operand, panel, i) + offset, fh_float_row(rows, i), keys);
  }
}

// `row` is that of the tile's first key, within the hand.
static void differentiate_tile(const task *t, const fh_score_tile *tile, int64_t row,
                               bool is_first) {
  const fh_member *member = t->member;
  workspace *m = t->memory;
  fh_tile_multiplier *multiply = member->panels->multiply;
  const fh_float_rows weights = {m->weights, FH_PANEL}, grads = {m->grads, FH_PANEL};
  const int64_t keys = tile->keys, queries = tile->queries;
  (t->pairs_keys ? member->multiply_pairs : multiply)(&(fh_tile_product){
      keys, queries, member->key_size >> t->pairs_keys, fh_float_row(t->dotted, row),
      t->dotted.stride, 1, t->query_lanes, weights, .factor = member->params.scale});
  (t->pairs_values ? member->multiply_pairs : multiply)(&(fh_tile_product){
      keys, queries, member->value_size >> t->pairs_values, fh_float_row(t->values, row),
      t->values.stride, 1, t->out_lanes, grads, .factor = 1});
  float *bias_grads = member->operands[FH_ATTENTION_BIAS_GRAD].is_present ? m->bias_grads : NULL;
  member->panels->differentiate(tile, &(fh_score_grads){m->peak, m->share, m->delta, m->grads,
                                                        bias_grads, member->params.scale});
  multiply(&(fh_tile_product){keys, member->value_size, queries, m->weights, FH_PANEL, 1, t->outs,
                              from_row(t->value_grads, row), .adds = true});
  multiply(&(fh_tile_product){keys, member->key_size, queries, m->grads, FH_PANEL, 1, t->queries,
                              from_row(t->key_grads, row), .adds = true});
  multiply(&(fh_tile_product){member->key_size, queries, keys, fh_float_row(t->keys, row), 1,
                              t->keys.stride, grads, t->query_grad_lanes, .adds = !is_first,
                              .factor = 1});
}

// The tiles of keys that a task has.
typedef struct {
  int64_t unit, first_tile, spacing, tiles;
} hand;

static fh_key_run run_of(const fh_member *member, hand h, int64_t index) {
  const int64_t first = (h.first_tile + index * h.spacing) * FH_KEY_TILE;
  return (fh_key_run){h.unit / member->key_heads, h.unit % member->key_heads, first,
                      fh_min(FH_KEY_TILE, member->params.keys - first)};
}

static void differentiate_panel(const task *t, hand h, const fh_panel *panel) {
  const fh_member *member = t->member;
  fh_score_tile tile = {.scores = t->memory->weights};
  bool is_loaded = false;
  for (int64_t index = 0; index < h.tiles; index++) {
    const fh_key_run run = run_of(member, h, index);
    if (!fh_cover_tile(member, panel, run, true, &t->memory->cover, &tile)) continue;
    if (!is_loaded) load_panel(t, panel);
    differentiate_tile(t, &tile, index * FH_KEY_TILE, !is_loaded);
    is_loaded = true;
    if (member->operands[FH_ATTENTION_BIAS_GRAD].is_present) {
      add_bias_grads(t, panel, run.first, tile.keys);
    }
  }
  if (is_loaded) {
    fh_untranspose(member, t->queries, t->query_grad_lanes.data, panel->count, member->key_size);
  } else if (t->adds) {
    return;
  } else {
    memset(t->queries.data, 0, panel->count * t->queries.stride * sizeof(float));
  }
  const fh_bound *grad = &member->operands[FH_ATTENTION_QUERY_GRAD];
  for (int64_t i = 0; i < panel->count; i++) {
    deliver(t, grad, fh_query_row(grad, panel, i), fh_float_row(t->queries, i));
  }
}

static void deliver_keys(const task *t, int operand, fh_key_run run, fh_float_rows rows) {
  const fh_bound *grad = &t->member->operands[operand];
  for (int64_t j = 0; j < run.count; j++) {
    deliver(t, grad, fh_row_of(grad, run.batch, run.key_head, run.first + j),
            fh_float_row(rows, j));
  }
}

static void play_hand(const share *s, int64_t index, int64_t round, workspace *memory) {
  const fh_member *member = &s->member;
  hand h = {index / s->hands, index % s->hands, s->hands};
  h.tiles = fh_ceil_div(fh_ceil_div(member->params.keys, FH_KEY_TILE) - h.first_tile, h.spacing);
  task t = {member, memory, round > 0, fh_are_paired(member, FH_ATTENTION_QUERY, FH_ATTENTION_KEY),
            fh_are_paired(member, FH_ATTENTION_OUT, FH_ATTENTION_VALUE)};
  lay_out(&t, h.tiles * FH_KEY_TILE);
  for (int64_t i = 0; i < h.tiles; i++) load_keys(&t, run_of(member, h, i), i * FH_KEY_TILE);
  for (int64_t first = (h.first_tile + round) % s->hands * FH_PANEL;
       first < member->positions * member->group; first += s->hands * FH_PANEL) {
    fh_panel panel;
    fh_find_panel(member, h.unit, first, &panel);
    differentiate_panel(&t, h, &panel);
  }
  for (int64_t i = 0; i < h.tiles; i++) {
    const fh_key_run run = run_of(member, h, i);
    deliver_keys(&t, FH_ATTENTION_KEY_GRAD, run, from_row(t.key_grads, i * FH_KEY_TILE));
    deliver_keys(&t, FH_ATTENTION_VALUE_GRAD, run, from_row(t.value_grads, i * FH_KEY_TILE));
  }
}

static void play_round(void *context, int64_t begin, int64_t end, void *scratch) {
  const gradients *g = context;
  for (int64_t index = begin; index < end; index++) {
    const share *s = &g->shares[g->member_count - 1];
    while (s->first_task > index) s--;
    if (g->round < s->hands) play_hand(s, index - s->first_task, g->round, scratch);
  }
}

// As many as the cache demands, or as keep threads busy while each is worth loading.
static int64_t count_hands(const fh_member *member, int64_t units) {
  const int64_t tiles = fh_ceil_div(member->params.keys, FH_KEY_TILE);
  const int64_t panels = fh_ceil_div(member->positions * member->group, FH_PANEL);
  const int64_t row = fh_pitch_of(member->key_size + 1) + fh_pitch_of(member->value_size + 1);
  const int64_t fitting = fh_max(HAND_BYTES / (2 * row * FH_KEY_TILE * (int64_t)sizeof(float)), 1);
  const int64_t worthwhile = fh_min(tiles, panels) / FEWEST_HAND_TILES;
  return fh_max(fh_max(fh_ceil_div(tiles, fitting), fh_min(ENOUGH_TASKS / units, worthwhile)), 1);
}

static void run_attention_grad(const fh_step *step, const fh_cpu_context *context) {
  gradients *g = context->shared_scratch;
  g->member_count = fh_attention_members(step);
  int64_t units = 0, tasks = 0, rounds = 0;
  double nanoseconds = 0;
  for (int i = 0; i < g->member_count; i++) {
    fh_member *m = &g->shares[i].member;
    fh_bind_member(m, step, i, context->bases);
    units += m->batches * m->key_heads;
    nanoseconds += 0.05 * m->batches * m->key_heads * (m->positions * m->group + 8.0) *
                   (m->params.keys + 8.0) * (m->key_size + m->value_size);
  }
  for (share *s = g->shares; s < g->shares + g->member_count; s++) {
    s->hands = count_hands(&s->member, units);
    s->first_task = tasks;
    tasks += s->member.batches * s->member.key_heads * s->hands;
    rounds = fh_max(rounds, s->hands);
  }
  for (g->round = 0; g->round < rounds; g->round++) {
    fh_parallel_for(tasks, fh_grain_for(nanoseconds / tasks / rounds), play_round, g);
  }
}

static bool declines_attention_grad(const fh_step *step) {
  for (int i = 0; i < fh_attention_members(step); i++) {
    const fh_operand *operands = fh_attention_operands(step, i);
    if (operands[FH_ATTENTION_KEY].view.shape[FH_ATTENTION_INNER] > LARGEST_HEAD ||
        operands[FH_ATTENTION_VALUE].view.shape[FH_ATTENTION_INNER] > LARGEST_HEAD) {
      return true;
    }
  }
  return false;
}

const fh_cpu_driver fh_cpu_attention_grad = {run_attention_grad, declines_attention_grad};
