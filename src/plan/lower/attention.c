// Attention and its gradients, some queries at a time, against the keys that their band reaches.
#include <math.h>

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/gemm.h"
#include "plan/indexing.h"
#include "plan/lower/attention.ops.h"
#include "plan/lower/lower.h"
#include "plan/lower/lower.ops.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "prim/attention_grad.h"

// Of [B, Hkv, H / Hkv, M, ...], in which a key head broadcasts to the query heads that share it.
enum { BATCH, HEADS, GROUP, ROWS, COLUMNS, RANK };

// Enough queries to repay reading the keys, and few enough to skip most of what a band hides.
enum { MOST_QUERIES = 256 };

typedef struct {
  fh_operand operands[FH_ATTENTION_OPERANDS];
  fh_attention_params params;
  fh_view distance, key, bit;  // ramps like the scores: j - i, j, and the place of a dropout bit
} problem;

static const fh_view *view_of(const problem *p, int operand) {
  return p->operands[operand].access ? &p->operands[operand].view : NULL;
}

static void unpage(fh_call *call, problem *p, int operand) {
  if (!(p->operands[operand].access & FH_PARTLY)) return;
  const fh_view *cache = view_of(p, operand), *pages = view_of(p, FH_ATTENTION_PAGES);
  const int64_t shape[] = {pages->shape[0], cache->shape[1], pages->shape[1], cache->shape[2],
                           cache->shape[3]};
  const fh_view gathered = fh_add_temporary(call, cache->dtype, RANK, shape);
  const fh_view by_page = fh_view_transpose(&gathered, 1, 2);
  fh_selection selection;
  if (!fh_select_on_axis(call, &selection, cache, 0, pages)) return;
  fh_emit_gather(call, &by_page, &selection);
  fh_view rows = fh_view_select(&gathered, 2, 0);
  rows.shape[FH_ATTENTION_POSITION] = p->params.keys;
  p->operands[operand] = fh_reads(&rows);
}

// Leaves plain keys or values in the place of those stored.
static void unpack(fh_call *call, problem *p, int operand, int scale, const fh_view *tail) {
  const fh_view *stored = view_of(p, operand);
  if (!view_of(p, scale) && !tail) return;
  const int64_t size = stored->shape[FH_ATTENTION_INNER];
  fh_view whole = *stored;
  whole.shape[FH_ATTENTION_INNER] += tail ? tail->shape[FH_ATTENTION_INNER] : 0;
  whole = fh_add_temporary(call, ACL_FLOAT, whole.rank, whole.shape);
  const fh_view front = fh_view_slice(&whole, FH_ATTENTION_INNER, 0, size, 1);
  if (view_of(p, scale)) {
    fh_emit_dequantise(call, stored, view_of(p, scale), view_of(p, scale + 1), &front);
  } else {
    fh_emit_convert(call, &front, stored);
  }
  if (tail) {
    const fh_view back =
        fh_view_slice(&whole, FH_ATTENTION_INNER, size, tail->shape[FH_ATTENTION_INNER], 1);
    fh_emit_convert(call, &back, tail);
  }
  p->operands[operand] = fh_reads(&whole);
}

// What the last two axes of an operand count.
enum { QUERY_ROWS = 1, KEY_ROWS = 2, KEY_COLUMNS = 4, SCORES = QUERY_ROWS | KEY_COLUMNS };
static const int axes_of[FH_ATTENTION_OPERANDS] = {
    [FH_ATTENTION_QUERY] = QUERY_ROWS,  [FH_ATTENTION_KEY] = KEY_ROWS,
    [FH_ATTENTION_VALUE] = KEY_ROWS,    [FH_ATTENTION_OUT] = QUERY_ROWS,
    [FH_ATTENTION_BIAS] = SCORES,       [FH_ATTENTION_MASK] = SCORES,
    [FH_ATTENTION_PEAK] = QUERY_ROWS,   [FH_ATTENTION_TOTAL] = QUERY_ROWS,
    [FH_ATTENTION_DELTA] = QUERY_ROWS,  [FH_ATTENTION_QUERY_GRAD] = QUERY_ROWS,
    [FH_ATTENTION_KEY_GRAD] = KEY_ROWS, [FH_ATTENTION_VALUE_GRAD] = KEY_ROWS,
    [FH_ATTENTION_BIAS_GRAD] = SCORES,
};

static void prepare(fh_call *call, const fh_step *step, int member, problem *p) {
  memcpy(p->operands, fh_attention_operands(step, member), sizeof p->operands);
  p->params = ((const fh_attention_params *)step->params)[member];
  for (int i = 0; i < FH_ATTENTION_OPERANDS; i++) unpage(call, p, i);
  unpack(call, p, FH_ATTENTION_KEY, FH_ATTENTION_KEY_SCALE, view_of(p, FH_ATTENTION_KEY_TAIL));
  unpack(call, p, FH_ATTENTION_VALUE, FH_ATTENTION_VALUE_SCALE, NULL);

  const int64_t key_heads = view_of(p, FH_ATTENTION_KEY)->shape[FH_ATTENTION_HEAD];
  for (int i = 0; i < FH_ATTENTION_OPERANDS; i++) {
    if (!axes_of[i] || !view_of(p, i)) continue;
    p->operands[i].view = fh_view_split_axis(view_of(p, i), FH_ATTENTION_HEAD, key_heads);
  }
  if (view_of(p, FH_ATTENTION_SINK)) {
    fh_view *sink = &p->operands[FH_ATTENTION_SINK].view;
    *sink = fh_view_split_axis(sink, 0, key_heads);
    while (sink->rank < RANK - 1) *sink = fh_view_insert_axis(sink, sink->rank, 1);
  }
  fh_view scores = *view_of(p, FH_ATTENTION_QUERY);
  scores.shape[COLUMNS] = p->params.keys;
  p->bit = p->key = fh_view_dense(ACL_INT64, RANK, scores.shape);
  p->bit.offset = p->params.first_bit;
  for (int axis = 0; axis < RANK; axis++) p->key.stride[axis] = axis == COLUMNS;
  p->distance = p->key;
  p->distance.stride[ROWS] = -1;
}

// On each axis of the scores.
typedef struct {
  int64_t first[RANK], count[RANK];
} extent;

static void cut_axis(fh_view *view, int axis, const extent *e, int like) {
  *view = fh_view_slice(view, axis, e->first[like], e->count[like], 1);
}

static void cut(fh_view *view, int axes, const extent *e) {
  if (!axes) return;
  cut_axis(view, BATCH, e, BATCH);
  cut_axis(view, HEADS, e, HEADS);
  if ((axes & QUERY_ROWS) && view->shape[ROWS] > 1) cut_axis(view, ROWS, e, ROWS);
  if (axes & KEY_ROWS) cut_axis(view, ROWS, e, COLUMNS);
  if (axes & KEY_COLUMNS) cut_axis(view, COLUMNS, e, COLUMNS);
}

typedef void tile_lowering(fh_call *call, const problem *tile);

static void lower_tile(fh_call *call, const problem *p, extent e, tile_lowering *lower) {
  const fh_attention_band band = p->params.band;
  const int64_t end = fh_max(e.first[ROWS] + e.count[ROWS] + band.highest, band.prefix);
  e.first[COLUMNS] = band.prefix > 0 ? 0 : fh_max(e.first[ROWS] + band.lowest, 0);
  e.count[COLUMNS] = fh_max(fh_min(end, p->params.keys) - e.first[COLUMNS], 0);
  problem tile = *p;
  for (int i = 0; i < FH_ATTENTION_OPERANDS; i++) {
    if (view_of(p, i)) cut(&tile.operands[i].view, axes_of[i], &e);
  }
  if (view_of(p, FH_ATTENTION_SINK)) cut_axis(&tile.operands[FH_ATTENTION_SINK].view, 0, &e, HEADS);
  cut(&tile.distance, SCORES, &e);
  cut(&tile.key, SCORES, &e);
  cut(&tile.bit, SCORES, &e);
  lower(call, &tile);
}

// A tile takes queries first, and more heads and sequences only as room is left.
static void lower_tiles(fh_call *call, const problem *p, tile_lowering *lower) {
  static const int tiled[] = {ROWS, HEADS, BATCH};
  const int64_t *shape = p->key.shape;
  int64_t size[RANK], tiles = 1;
  int64_t room = FH_LOWERED_TILE / fh_max(shape[COLUMNS], 1) / shape[GROUP];
  for (size_t i = 0; i < FH_COUNT_OF(tiled); i++) {
    const int axis = tiled[i];
    size[axis] = fh_max(fh_min(fh_min(room, shape[axis]), axis == ROWS ? MOST_QUERIES : room), 1);
    room /= size[axis];
    tiles *= fh_ceil_div(shape[axis], size[axis]);
  }
  for (int64_t tile = 0; tile < tiles && fh_call_ok(call); tile++) {
    extent e;
    int64_t rest = tile;
    for (size_t i = 0; i < FH_COUNT_OF(tiled); i++) {
      const int axis = tiled[i];
      const int64_t along = fh_ceil_div(shape[axis], size[axis]);
      e.first[axis] = rest % along * size[axis];
      e.count[axis] = fh_min(size[axis], shape[axis] - e.first[axis]);
      rest /= along;
    }
    lower_tile(call, p, e, lower);
  }
}

static fh_view minus(fh_view ramp, int64_t amount) {
  ramp.offset -= amount;
  return ramp;
}

// rows @ others^T * factor, in a temporary.
static fh_view emit_dots(fh_call *call, const problem *p, int rows, int others, float factor) {
  const fh_view dots = fh_add_temporary(call, ACL_FLOAT, RANK, p->key.shape);
  const fh_view columns = fh_view_transpose(view_of(p, others), ROWS, COLUMNS);
  fh_emit_gemm(call, &(fh_gemm){&dots, view_of(p, rows), &columns, .alpha = factor});
  return dots;
}

static fh_view emit_scores(fh_call *call, const problem *p) {
  const fh_view scores = emit_dots(call, p, FH_ATTENTION_QUERY, FH_ATTENTION_KEY, p->params.scale);
  const fh_attention_band band = p->params.band;
  const fh_view edges[] = {minus(p->distance, band.lowest), minus(p->distance, band.highest),
                           minus(p->key, band.prefix)};
  fh_emit_hide_scores(call, &scores, view_of(p, FH_ATTENTION_BIAS), p->params.bias_scale,
                      view_of(p, FH_ATTENTION_MASK), &edges[0], &edges[1], &edges[2]);
  return scores;
}

// A byte for each weight, which is 1 to keep it; null without dropout.
static const fh_view *emit_kept(fh_call *call, const problem *p, fh_view *kept) {
  if (!view_of(p, FH_ATTENTION_KEPT)) return NULL;
  const fh_view places = fh_add_temporary(call, ACL_INT64, RANK, p->bit.shape);
  *kept = fh_add_temporary(call, ACL_UINT8, RANK, p->bit.shape);
  fh_emit_find_byte(call, &p->bit, &places);
  fh_selection selection;
  if (fh_select_on_axis(call, &selection, view_of(p, FH_ATTENTION_KEPT), 0, &places)) {
    fh_emit_gather(call, kept, &selection);
  }
  fh_emit_take_bit(call, kept, &p->bit);
  return kept;
}

static void attend(fh_call *call, const problem *p) {
  const fh_view scores = emit_scores(call, p), *sink = view_of(p, FH_ATTENTION_SINK);
  const fh_per_row peak = fh_add_per_row(call, ACL_FLOAT, &scores, COLUMNS);
  const fh_per_row total = fh_add_per_row(call, ACL_FLOAT, &scores, COLUMNS);
  if (scores.shape[COLUMNS] > 0) {
    fh_emit_reduce(call, &peak.values, &scores, NULL, (fh_reduce_params){FH_REDUCE_MAX, ACL_FLOAT});
  } else {
    fh_emit_fill(call, &peak.values, fh_number_from_real(-INFINITY));
  }
  if (sink) fh_emit_raise_to_sink(call, &peak.column, sink);
  fh_emit_weigh_scores(call, &scores, &peak.column);
  fh_emit_sum(call, &total.values, &scores, NULL, 1);
  if (sink) fh_emit_count_sink(call, &total.column, &peak.column, sink);
  fh_view kept;
  fh_emit_share_weights(call, &scores, &total.column, emit_kept(call, p, &kept),
                        p->params.keep_scale);
  fh_emit_gemm(call, &(fh_gemm){view_of(p, FH_ATTENTION_OUT), &scores,
                                view_of(p, FH_ATTENTION_VALUE), .alpha = 1});
  if (view_of(p, FH_ATTENTION_PEAK))
    fh_emit_convert(call, view_of(p, FH_ATTENTION_PEAK), &peak.column);
  if (view_of(p, FH_ATTENTION_TOTAL)) {
    fh_emit_convert(call, view_of(p, FH_ATTENTION_TOTAL), &total.column);
  }
}

// grad += factor * tile^T @ rows, over all the heads of a group.
static void emit_key_sum(fh_call *call, const fh_view *grad, const fh_view *tile,
                         const fh_view *rows, float factor) {
  const fh_view sum = fh_view_select(grad, GROUP, 0),
                turned = fh_view_transpose(tile, ROWS, COLUMNS);
  fh_emit_gemm(call,
               &(fh_gemm){&sum, &turned, rows, &sum, .reduces = true, .alpha = factor, .beta = 1});
}

static void emit_bias_sum(fh_call *call, const fh_view *sum, fh_view grads, float factor) {
  if (sum->shape[ROWS] < grads.shape[ROWS]) {
    const fh_view by_key = fh_view_transpose(&grads, ROWS, COLUMNS);
    const fh_per_row totals = fh_add_per_row(call, ACL_FLOAT, &by_key, COLUMNS);
    fh_emit_sum(call, &totals.values, &by_key, NULL, 1);
    grads = fh_view_transpose(&totals.column, ROWS, COLUMNS);
  }
  fh_emit_add_scaled(call, sum, &grads, factor);
}

static void differentiate(fh_call *call, const problem *p) {
  const fh_view weights = emit_scores(call, p);
  const fh_view grads = emit_dots(call, p, FH_ATTENTION_OUT, FH_ATTENTION_VALUE, 1);
  fh_view kept;
  fh_emit_differentiate_scores(call, &weights, &grads, view_of(p, FH_ATTENTION_PEAK),
                               view_of(p, FH_ATTENTION_TOTAL), view_of(p, FH_ATTENTION_DELTA),
                               emit_kept(call, p, &kept), p->params.keep_scale);
  fh_emit_gemm(call, &(fh_gemm){view_of(p, FH_ATTENTION_QUERY_GRAD), &grads,
                                view_of(p, FH_ATTENTION_KEY), .alpha = p->params.scale});
  emit_key_sum(call, view_of(p, FH_ATTENTION_KEY_GRAD), &grads, view_of(p, FH_ATTENTION_QUERY),
               p->params.scale);
  emit_key_sum(call, view_of(p, FH_ATTENTION_VALUE_GRAD), &weights, view_of(p, FH_ATTENTION_OUT),
               1);
  if (view_of(p, FH_ATTENTION_BIAS_GRAD)) {
    emit_bias_sum(call, view_of(p, FH_ATTENTION_BIAS_GRAD), grads, p->params.bias_scale);
  }
}

void fh_lower_attention(fh_call *call, const fh_step *step) {
  for (int member = 0; member < fh_attention_members(step); member++) {
    problem p;
    prepare(call, step, member, &p);
    lower_tiles(call, &p, attend);
  }
}

void fh_lower_attention_grad(fh_call *call, const fh_step *step) {
  for (int member = 0; member < fh_attention_members(step); member++) {
    problem p;
    prepare(call, step, member, &p);
    fh_emit_zeros(call, view_of(&p, FH_ATTENTION_KEY_GRAD));
    fh_emit_zeros(call, view_of(&p, FH_ATTENTION_VALUE_GRAD));
    lower_tiles(call, &p, differentiate);
  }
}
