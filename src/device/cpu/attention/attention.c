// Attention, a tile of queries by a tile of keys at a time, with a running softmax. The query heads
// that share a key head are rows of one tile, so that they share each pass over keys and values.
// With few tiles, as in decoding, the keys are split among tasks too, and the parts merged.
#include "prim/attention.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "device/cpu/attention/kernels/attention.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/scratch.h"

FH_KERNEL_TABLES(fh_attention_kernel_table, fh_attention_kernels);
FH_KERNEL_TABLES(fh_dot_kernel_table, fh_dot_kernels);

enum {
  TILE_ROWS = 96,
  TILE_KEYS = 128,
  KEY_PITCH = TILE_KEYS + FH_ATTENTION_PADDING,  // not a power of two, to spread over cache sets
  MAX_HEAD = FH_ATTENTION_MAX_HEAD_SIZE,
  MAX_DOT_ROWS = 8,   // with more, transposing the keys pays
  ENOUGH_TASKS = 32,  // fixed, so that results do not depend on the number of threads
  PREFETCH_ROWS = 24,
  CACHE_LINE = 64,
};

enum { BATCH, HEAD, POSITION, INNER };

// The weighted sums of values so far, and their weights, for a tile's rows.
typedef struct {
  fh_running_softmax softmax[TILE_ROWS];
  float sums[];
} partial;

typedef struct {
  float scores[TILE_ROWS * KEY_PITCH], bias[TILE_ROWS * KEY_PITCH];
  float queries[TILE_ROWS * MAX_HEAD];
  float gathered[TILE_KEYS * MAX_HEAD];  // keys or values that were not contiguous
  float transposed[MAX_HEAD * KEY_PITCH];
  _Alignas(CACHE_LINE) char partial[sizeof(partial) + sizeof(float) * TILE_ROWS * MAX_HEAD];
} workspace;
_Static_assert(sizeof(workspace) <= FH_SCRATCH_BYTES, "a tile must fit in a thread's scratch");
_Static_assert(ENOUGH_TASKS * sizeof((workspace *)0)->partial <= FH_SHARED_SCRATCH_BYTES,
               "the parts of split tiles must fit in the shared scratch");

typedef struct {
  char *data;  // null if absent
  fh_dtype dtype;
  int64_t size;  // of the inner axis
  int64_t inner_stride;
  int64_t step[4];  // in bytes
  fh_conversion conversion;
} operand;

typedef struct {
  operand query, key, value, bias, mask, out;
  const fh_attention_kernel_table *kernels;
  const fh_dot_kernel_table *dot_kernels;
  float scale;
  bool heads_share_bias;
  int64_t key_heads, group, positions, keys;
  int64_t tile_heads, tile_positions, head_tiles, position_tiles;
  int64_t tiles, splits, split_keys;
  int64_t query_pitch, sum_pitch, partial_bytes;
  char *partials;
} attention;

// Row r is position `position + r / heads` of query head `head + r % heads`.
typedef struct {
  int64_t batch, key_head, head, position;
  int64_t heads, positions, rows;
} tile;

static char *row_of(const operand *o, int64_t batch, int64_t head, int64_t position) {
  return o->data + batch * o->step[BATCH] + head * o->step[HEAD] + position * o->step[POSITION];
}

static tile find_tile(const attention *a, int64_t index) {
  // Under a causal mask the last positions cost most, so they go first.
  const int64_t position_tile = a->position_tiles - 1 - index % a->position_tiles;
  index /= a->position_tiles;
  const int64_t first_in_group = index % a->head_tiles * a->tile_heads;
  index /= a->head_tiles;
  tile t = {.batch = index / a->key_heads, .key_head = index % a->key_heads};
  t.head = t.key_head * a->group + first_in_group;
  t.heads = fh_min(a->tile_heads, a->group - first_in_group);
  t.position = position_tile * a->tile_positions;
  t.positions = fh_min(a->tile_positions, a->positions - t.position);
  t.rows = t.heads * t.positions;
  return t;
}

static void widen_row(const operand *o, float *to, const char *from, int64_t n) {
  fh_cpu_widen(&o->conversion, to, from, o->inner_stride, n);
}

static void load_queries(const attention *a, const tile *t, float *to) {
  for (int64_t p = 0; p < t->positions; p++) {
    for (int64_t h = 0; h < t->heads; h++, to += a->query_pitch) {
      const char *from = row_of(&a->query, t->batch, t->head + h, t->position + p);
      widen_row(&a->query, to, from, a->query.size);
    }
  }
}

static void apply_mask(const attention *a, float *bias, const uint8_t *mask, int64_t keys) {
  uint8_t gathered[TILE_KEYS];
  if (a->mask.inner_stride != 1) {
    for (int64_t j = 0; j < keys; j++) gathered[j] = mask[j * a->mask.inner_stride];
    mask = gathered;
  }
  a->kernels->hide(bias, mask, keys);
}

// Joins the bias and the mask into rows of FP32, and returns the keys that some row sees.
static fh_key_range load_bias(const attention *a, const tile *t, int64_t first, int64_t keys,
                              fh_float_rows bias) {
  const int64_t heads = a->heads_share_bias ? 1 : t->heads;
  float *to = bias.data;
  for (int64_t p = t->position; p < t->position + t->positions; p++) {
    for (int64_t h = t->head; h < t->head + heads; h++, to += bias.stride) {
      if (a->bias.data) {
        widen_row(&a->bias, to, row_of(&a->bias, t->batch, h, p) + first * a->bias.step[INNER],
                  keys);
      } else {
        memset(to, 0, keys * sizeof *to);
      }
      if (a->mask.data) {
        const char *mask = row_of(&a->mask, t->batch, h, p) + first * a->mask.step[INNER];
        apply_mask(a, to, (const uint8_t *)mask, keys);
      }
    }
  }
  return a->kernels->visible_keys(bias, t->positions * heads, keys);
}

// Keys or values where they lie or, if their elements are apart, gathered into `buffer`.
static fh_stored_rows contiguous_rows(const operand *o, const tile *t, int64_t first, int64_t count,
                                      float *buffer) {
  const char *from = row_of(o, t->batch, t->key_head, first);
  if (o->inner_stride == 1 || o->size <= 1) {
    return (fh_stored_rows){from, o->step[POSITION], o->dtype};
  }
  for (int64_t j = 0; j < count; j++) {
    widen_row(o, buffer + j * o->size, from + j * o->step[POSITION], o->size);
  }
  return (fh_stored_rows){(const char *)buffer, o->size * (int64_t)sizeof *buffer, ACL_FLOAT};
}

static void compute_scores(const attention *a, const tile *t, int64_t first, int64_t count,
                           workspace *w) {
  const fh_stored_rows keys = contiguous_rows(&a->key, t, first, count, w->gathered);
  const fh_float_rows queries = {w->queries, a->query_pitch}, scores = {w->scores, KEY_PITCH};
  if (t->rows <= MAX_DOT_ROWS) {
    a->dot_kernels->dots(&(fh_dots){t->rows, count, a->key.size, queries, scores, keys});
    return;
  }
  a->kernels->transpose((fh_float_rows){w->transposed, KEY_PITCH}, keys, count, a->key.size);
  const fh_stored_rows columns = {(const char *)w->transposed, KEY_PITCH * sizeof(float),
                                  ACL_FLOAT};
  a->kernels->weighted_rows(
      &(fh_weighted_rows){t->rows, count, a->key.size, queries, scores, columns, .adds = false});
}

static void prefetch_values(const attention *a, const tile *t, int64_t first, int64_t count) {
  if (a->value.inner_stride != 1) return;
  const char *row = row_of(&a->value, t->batch, t->key_head, first);
  const int64_t bytes = a->value.size * a->value.step[INNER];
  for (int64_t j = 0; j < count; j++, row += a->value.step[POSITION]) {
    for (int64_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(row + at, 0, 2);
  }
}

static void attend_to_keys(const attention *a, const tile *t, int64_t first, int64_t count,
                           partial *result, workspace *w) {
  fh_float_rows bias = {NULL, KEY_PITCH};
  if (a->bias.data || a->mask.data) {
    bias.data = w->bias;
    const fh_key_range visible = load_bias(a, t, first, count, bias);
    if (visible.begin >= visible.end) return;
    bias.data += visible.begin;
    first += visible.begin;
    count = visible.end - visible.begin;
  }
  compute_scores(a, t, first, count, w);
  prefetch_values(a, t, first, fh_min(count, PREFETCH_ROWS));
  const fh_float_rows weights = {w->scores, KEY_PITCH}, sums = {result->sums, a->sum_pitch};
  a->kernels->softmax(&(fh_softmax_tile){t->rows, count, a->value.size, a->scale, weights, sums,
                                         bias, a->heads_share_bias ? t->heads : 1,
                                         result->softmax});
  const fh_stored_rows values = contiguous_rows(&a->value, t, first, count, w->gathered);
  a->kernels->weighted_rows(
      &(fh_weighted_rows){t->rows, a->value.size, count, weights, sums, values, .adds = true});
}

static void store_tile(const attention *a, const tile *t, partial *result) {
  const fh_running_softmax *softmax = result->softmax;
  float *sums = result->sums;
  for (int64_t p = 0; p < t->positions; p++) {
    for (int64_t h = 0; h < t->heads; h++, softmax++, sums += a->sum_pitch) {
      if (softmax->total == 0.0f) {
        memset(sums, 0, a->out.size * sizeof *sums);
      } else {
        a->kernels->divide(sums, softmax->total, a->out.size);
      }
      fh_cpu_narrow(&a->out.conversion, row_of(&a->out, t->batch, t->head + h, t->position + p),
                    a->out.inner_stride, sums, a->out.size);
    }
  }
}

static partial *shared_partial(const attention *a, int64_t task) {
  return (partial *)(a->partials + task * a->partial_bytes);
}

// Neighbouring tasks take the same keys of neighbouring heads, which often share pages.
static void attend(void *context, int64_t begin, int64_t end, void *scratch) {
  const attention *a = context;
  workspace *w = scratch;
  for (int64_t task = begin; task < end; task++) {
    const tile t = find_tile(a, task % a->tiles);
    partial *result = a->splits > 1 ? shared_partial(a, task) : (partial *)w->partial;
    for (int64_t i = 0; i < t.rows; i++) result->softmax[i] = (fh_running_softmax){-INFINITY, 0};
    memset(result->sums, 0, t.rows * a->sum_pitch * sizeof(float));
    load_queries(a, &t, w->queries);

    const int64_t start = task / a->tiles * a->split_keys;
    const int64_t stop = fh_min(start + a->split_keys, a->keys);
    for (int64_t first = start; first < stop; first += TILE_KEYS) {
      attend_to_keys(a, &t, first, fh_min(TILE_KEYS, stop - first), result, w);
    }
    if (a->splits == 1) store_tile(a, &t, result);
  }
}

static void merge_row(const attention *a, partial *into, const partial *part, int64_t row) {
  fh_running_softmax *ours = &into->softmax[row];
  const fh_running_softmax theirs = part->softmax[row];
  if (theirs.total == 0.0f) return;
  const float peak = fmaxf(ours->peak, theirs.peak);
  const float our_factor = expf(ours->peak - peak), their_factor = expf(theirs.peak - peak);
  a->kernels->blend(into->sums + row * a->sum_pitch, our_factor, part->sums + row * a->sum_pitch,
                    their_factor, a->value.size);
  *ours = (fh_running_softmax){peak, ours->total * our_factor + theirs.total * their_factor};
}

static void merge_splits(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const attention *a = context;
  for (int64_t index = begin; index < end; index++) {
    const tile t = find_tile(a, index);
    partial *whole = shared_partial(a, index);
    for (int64_t split = 1; split < a->splits; split++) {
      const partial *part = shared_partial(a, split * a->tiles + index);
      for (int64_t row = 0; row < t.rows; row++) merge_row(a, whole, part, row);
    }
    store_tile(a, &t, whole);
  }
}

static operand bind_operand(const fh_step *step, int index, const fh_cpu_context *context) {
  if (!step->operands[index].access) return (operand){0};
  const fh_view *view = &step->operands[index].view;
  operand o = {fh_view_data(view, context->bases), view->dtype, view->shape[INNER],
               view->stride[INNER]};
  for (int axis = 0; axis < 4; axis++) o.step[axis] = view->stride[axis] * fh_dtype_size(o.dtype);
  o.conversion = index == FH_ATTENTION_OUT ? fh_cpu_conversion(o.dtype, ACL_FLOAT)
                                           : fh_cpu_conversion(ACL_FLOAT, o.dtype);
  return o;
}

static void cut_into_tiles(attention *a, int64_t batches) {
  a->tile_heads = fh_min(a->group, TILE_ROWS);
  a->tile_positions = fh_min(a->positions, TILE_ROWS / a->tile_heads);
  a->head_tiles = fh_ceil_div(a->group, a->tile_heads);
  a->position_tiles = fh_ceil_div(a->positions, a->tile_positions);
  a->tiles = batches * a->key_heads * a->head_tiles * a->position_tiles;

  const int64_t keys = fh_max(a->keys, 1), most_splits = fh_max(ENOUGH_TASKS / a->tiles, 1);
  a->split_keys = fh_round_up(fh_ceil_div(keys, most_splits), TILE_KEYS);
  a->splits = fh_ceil_div(keys, a->split_keys);

  a->query_pitch = fh_round_up(a->query.size, FH_ATTENTION_PADDING);
  a->sum_pitch = fh_round_up(a->value.size, FH_ATTENTION_PADDING);
  a->partial_bytes =
      sizeof(partial) + sizeof(float) * a->tile_heads * a->tile_positions * a->sum_pitch;
}

static void run_attention(const fh_step *step, const fh_cpu_context *context) {
  const int64_t *query_shape = step->operands[FH_ATTENTION_QUERY].view.shape;
  const int64_t *key_shape = step->operands[FH_ATTENTION_KEY].view.shape;
  attention a = {
      .query = bind_operand(step, FH_ATTENTION_QUERY, context),
      .key = bind_operand(step, FH_ATTENTION_KEY, context),
      .value = bind_operand(step, FH_ATTENTION_VALUE, context),
      .bias = bind_operand(step, FH_ATTENTION_BIAS, context),
      .mask = bind_operand(step, FH_ATTENTION_MASK, context),
      .out = bind_operand(step, FH_ATTENTION_OUT, context),
      .kernels = fh_attention_kernels[fh_cpu_isa()],
      .dot_kernels = fh_dot_kernels[fh_cpu_isa()],
      .scale = ((const fh_attention_params *)step->params)->scale,
      .key_heads = key_shape[HEAD],
      .group = query_shape[HEAD] / key_shape[HEAD],
      .positions = query_shape[POSITION],
      .keys = key_shape[POSITION],
      .partials = context->shared_scratch,
  };
  a.heads_share_bias = a.bias.step[HEAD] == 0 && a.mask.step[HEAD] == 0;
  cut_into_tiles(&a, query_shape[BATCH]);

  const double rows = a.tile_heads * a.tile_positions;
  const double key_nanoseconds = (0.1 + 0.02 * rows) * (a.query.size + a.value.size);
  fh_parallel_for(a.tiles * a.splits, fh_grain_for(key_nanoseconds * fh_min(a.keys, a.split_keys)),
                  attend, &a);
  if (a.splits > 1) fh_parallel_for(a.tiles, fh_grain_for(20 * rows * a.splits), merge_splits, &a);
}

const fh_cpu_driver fh_cpu_attention = {run_attention};
