#include "ops/attention/sequences.h"

#include <inttypes.h>

#include "base/arith.h"
#include "ops/attention/layout.h"
#include "plan/expect.h"

enum { BATCH, HEAD, POSITION, INNER };
enum { MOST_SEQUENCES = 1 << 16 };  // that differ

void fh_attention_begin(fh_attention *attention, float scale) {
  for (int i = 0; i < FH_ATTENTION_OPERANDS; i++) attention->operands[i].access = FH_ABSENT;
  const size_t rest = offsetof(fh_attention, params);
  memset((char *)attention + rest, 0, sizeof *attention - rest);
  attention->params = (fh_attention_params){.scale = scale, .bias_scale = 1};
  attention->sparse_mode = FH_SPARSE_MASK;
}

void fh_attention_hide(fh_attention *attention, const fh_view *mask, int64_t sparse_mode,
                       int64_t before, int64_t after) {
  if (!mask) return;
  attention->sparse_mode = sparse_mode;
  attention->before = before;
  attention->after = after;
  if (sparse_mode <= FH_SPARSE_MASK || sparse_mode == FH_SPARSE_PREFIX) {
    attention->operands[FH_ATTENTION_MASK] = fh_reads(mask);
  }
}

static const fh_view *view_of(const fh_attention *a, int operand) {
  return a->operands[operand].access ? &a->operands[operand].view : NULL;
}

static bool check_shapes(fh_call *call, const fh_attention *a) {
  const fh_view *query = view_of(a, FH_ATTENTION_QUERY), *key = view_of(a, FH_ATTENTION_KEY);
  const fh_view *value = view_of(a, FH_ATTENTION_VALUE), *tail = view_of(a, FH_ATTENTION_KEY_TAIL);
  fh_view whole_key = *key;
  whole_key.shape[INNER] += tail ? tail->shape[INNER] : 0;
  if (whole_key.shape[INNER] + value->shape[INNER] == 0 && view_of(a, FH_ATTENTION_PEAK)) {
    return fh_refuse(call, "key and value both have head size 0, which has no softmax statistics");
  }
  const bool has_batches = !view_of(a, FH_ATTENTION_PAGES) && a->keys.count == 0;
  return fh_expect_same_size(call, &whole_key, query, INNER) &&
         (!has_batches || fh_expect_same_size(call, key, query, BATCH)) &&
         fh_expect_range(call, "the head size of key", whole_key.shape[INNER], 0,
                         FH_ATTENTION_MAX_HEAD_SIZE) &&
         fh_expect_range(call, "the head size of value", value->shape[INNER], 0,
                         FH_ATTENTION_MAX_HEAD_SIZE);
}

static bool check_count(fh_call *call, const fh_lengths *lengths, int64_t sequences) {
  const int64_t count = lengths->values.count;
  if (lengths->is_packed && !lengths->values.values) return fh_refuse_null(call, lengths->name);
  if (lengths->is_packed ? count == sequences : count <= 1 || count >= sequences) {
    return fh_call_ok(call);
  }
  return fh_refuse(call,
                   "%s has %" PRId64 " values; expected one for each of %" PRId64 " sequences",
                   lengths->name, count, sequences);
}

// Among ends, zeros that follow the others stand for no sequence.
static bool find_run(fh_call *call, const fh_lengths *lengths, int64_t index, int64_t room,
                     fh_run *run) {
  const fh_ints given = lengths->values;
  const int64_t value = given.count == 0 ? room : given.values[given.count == 1 ? 0 : index];
  const int64_t first = lengths->is_packed ? run->first + run->count : 0;
  const int64_t end = lengths->is_packed && value == 0 ? first : value;
  if (end < first || end > room) {
    return fh_refuse(
        call, "%s holds %" PRId64 " for sequence %" PRId64 "; expected %" PRId64 " to %" PRId64,
        lengths->name, value, index, first, room);
  }
  *run = (fh_run){first, end - first};
  return true;
}

static int64_t room_for_keys(const fh_attention *a, int64_t index) {
  const fh_view *key = a->keys.count ? &a->keys.views[index] : view_of(a, FH_ATTENTION_KEY);
  const fh_view *pages = view_of(a, FH_ATTENTION_PAGES);
  int64_t room = key->shape[POSITION];
  return !pages || fh_mul_fits(room, pages->shape[1], &room) ? room : INT64_MAX;
}

static bool add_sequence(fh_call *call, fh_attention *a, fh_run batches, fh_run queries,
                         fh_run keys) {
  a->sequences[a->sequence_count++] = (fh_sequence){batches, queries, keys, a->bit_count};
  const int64_t rows = batches.count * view_of(a, FH_ATTENTION_QUERY)->shape[HEAD];
  int64_t bits;
  return (fh_mul_fits(rows, queries.count, &bits) && fh_mul_fits(bits, keys.count, &bits) &&
          fh_add_fits(a->bit_count, bits, &a->bit_count) && a->bit_count < INT64_C(1) << 60) ||
         fh_refuse(call, "query and key make more than 2^60 scores");
}

static fh_run after(fh_run run, int64_t end) {
  return (fh_run){run.first + run.count, end - run.first - run.count};
}

static void add_unowned_rows(fh_call *call, fh_attention *a) {
  const int64_t queries = view_of(a, FH_ATTENTION_QUERY)->shape[POSITION];
  const int64_t keys = view_of(a, FH_ATTENTION_KEY)->shape[POSITION];
  for (int64_t i = a->query_lengths.is_packed ? a->owned_count - 1 : 0; i < a->owned_count; i++) {
    const fh_sequence s = a->sequences[i];
    const fh_run spare_queries = after(s.queries, queries), spare_keys = after(s.keys, keys);
    if (spare_queries.count > 0) add_sequence(call, a, s.batches, spare_queries, (fh_run){0});
    if (spare_keys.count > 0 && view_of(a, FH_ATTENTION_KEY_GRAD)) {
      add_sequence(call, a, s.batches, (fh_run){0}, spare_keys);
    }
  }
}

// Batches that sum into one gradient must not run at once.
static bool shares_bias_grad(const fh_attention *a) {
  const fh_view *grad = view_of(a, FH_ATTENTION_BIAS_GRAD);
  return grad && grad->shape[BATCH] < view_of(a, FH_ATTENTION_QUERY)->shape[BATCH];
}

static bool has_prefixes(const fh_attention *a) {
  return a->sparse_mode == FH_SPARSE_PREFIX || a->sparse_mode == FH_SPARSE_COMPRESSED_PREFIX;
}

bool fh_find_sequences(fh_call *call, fh_attention *a) {
  const fh_view *query = view_of(a, FH_ATTENTION_QUERY), *pages = view_of(a, FH_ATTENTION_PAGES);
  const bool is_packed = a->query_lengths.is_packed;
  const int64_t count = is_packed ? a->query_lengths.values.count : query->shape[BATCH];
  if (!check_shapes(call, a) || !check_count(call, &a->query_lengths, count) ||
      !check_count(call, &a->key_lengths, count) ||
      (is_packed &&
       !fh_expect_range(call, "the number of sequence lengths", count, 1, INT64_MAX)) ||
      (pages && !fh_expect_range(call, "the number of rows of blockTable", pages->shape[0], count,
                                 INT64_MAX)) ||
      (has_prefixes(a) &&
       !fh_expect_range(call, "the length of prefix", a->prefixes.count, count, count))) {
    return false;
  }
  const bool are_alike = !is_packed && a->query_lengths.values.count <= 1 &&
                         a->key_lengths.values.count <= 1 && a->keys.count == 0 &&
                         !has_prefixes(a) && !shares_bias_grad(a);
  a->owned_count = are_alike ? count > 0 : count;
  if (!fh_expect_range(call, "the number of sequences", a->owned_count, 0, MOST_SEQUENCES))
    return false;
  a->sequences = fh_call_allocate(call, 3 * a->owned_count * sizeof *a->sequences);
  fh_run queries = {0}, keys = {0};
  for (int64_t i = 0; i < a->owned_count; i++) {
    if (!fh_call_ok(call) ||
        !find_run(call, &a->query_lengths, i, query->shape[POSITION], &queries) ||
        !find_run(call, &a->key_lengths, i, room_for_keys(a, i), &keys) ||
        !add_sequence(call, a, (fh_run){i, are_alike ? count : 1}, queries, keys)) {
      return false;
    }
  }
  add_unowned_rows(call, a);
  return fh_call_ok(call);
}

static int64_t clamp(int64_t x, int64_t low, int64_t high) { return fh_min(fh_max(x, low), high); }

static bool is_last_with_queries(const fh_attention *a, int64_t index, int64_t direction) {
  for (int64_t i = index + direction; i >= 0 && i < a->owned_count; i += direction) {
    if (a->sequences[i].queries.count > 0) return false;
  }
  return true;
}

static fh_attention_band band_of(const fh_attention *a, int64_t index) {
  const int64_t m = a->sequences[index].queries.count, l = a->sequences[index].keys.count;
  if (m == 0 || l == 0) return (fh_attention_band){0};
  int64_t mode = a->sparse_mode;
  if (mode == FH_SPARSE_LAST_BAND) {
    mode = is_last_with_queries(a, index, 1) ? FH_SPARSE_BAND : FH_SPARSE_LOWER_CAUSAL;
  } else if (mode == FH_SPARSE_FIRST_BAND) {
    mode = is_last_with_queries(a, index, -1) ? FH_SPARSE_BAND : FH_SPARSE_UPPER_CAUSAL;
  }
  if (mode == FH_SPARSE_MASK) return (fh_attention_band){-m, l};
  if (mode == FH_SPARSE_UPPER_CAUSAL) return (fh_attention_band){-m, 0};
  if (mode != FH_SPARSE_MASKED_BAND && mode != FH_SPARSE_BAND) {
    return (fh_attention_band){-m, l - m,
                               has_prefixes(a) ? clamp(a->prefixes.values[index], 0, l) : 0};
  }
  const int64_t diagonal = mode == FH_SPARSE_BAND ? l - m : 0;
  return (fh_attention_band){diagonal - clamp(a->before, diagonal - l, diagonal + m),
                             diagonal + clamp(a->after, -m - diagonal, l - diagonal)};
}

// How an operand is cut.
enum { WHOLE, BY_QUERY, BY_KEY, BY_SCORE, BY_PAGE };
static const int cuts[FH_ATTENTION_OPERANDS] = {
    [FH_ATTENTION_QUERY] = BY_QUERY,     [FH_ATTENTION_KEY] = BY_KEY,
    [FH_ATTENTION_VALUE] = BY_KEY,       [FH_ATTENTION_OUT] = BY_QUERY,
    [FH_ATTENTION_BIAS] = BY_SCORE,      [FH_ATTENTION_MASK] = BY_SCORE,
    [FH_ATTENTION_PEAK] = BY_QUERY,      [FH_ATTENTION_TOTAL] = BY_QUERY,
    [FH_ATTENTION_PAGES] = BY_PAGE,      [FH_ATTENTION_KEY_TAIL] = BY_KEY,
    [FH_ATTENTION_KEY_SCALE] = BY_KEY,   [FH_ATTENTION_KEY_OFFSET] = BY_KEY,
    [FH_ATTENTION_VALUE_SCALE] = BY_KEY, [FH_ATTENTION_VALUE_OFFSET] = BY_KEY,
    [FH_ATTENTION_DELTA] = BY_QUERY,     [FH_ATTENTION_QUERY_GRAD] = BY_QUERY,
    [FH_ATTENTION_KEY_GRAD] = BY_KEY,    [FH_ATTENTION_VALUE_GRAD] = BY_KEY,
    [FH_ATTENTION_BIAS_GRAD] = BY_SCORE,
};

// An axis of size 1 repeats.
static bool take(fh_view *view, int axis, fh_run run) {
  if (view->shape[axis] == 1) view->stride[axis] = 0;
  if (view->shape[axis] != 1 && run.first + run.count > view->shape[axis]) return false;
  *view = fh_view_slice(view, axis, run.first, run.count, 1);
  return true;
}

static bool cut_operand(const fh_attention *a, const fh_sequence *s, int operand, fh_view *view) {
  if (cuts[operand] == BY_PAGE) {
    const int64_t size = fh_max(view_of(a, FH_ATTENTION_KEY)->shape[POSITION], 1);
    return take(view, 0, s->batches) &&
           take(view, 1, (fh_run){0, fh_ceil_div(s->keys.count, size)});
  }
  if (cuts[operand] == WHOLE || (a->operands[operand].access & FH_PARTLY)) return true;
  if (!take(view, BATCH, s->batches)) return false;
  if (cuts[operand] != BY_SCORE) {
    return take(view, POSITION, cuts[operand] == BY_KEY ? s->keys : s->queries);
  }
  const int64_t heads = view_of(a, FH_ATTENTION_QUERY)->shape[HEAD];
  const bool is_summed = operand == FH_ATTENTION_BIAS_GRAD && view->shape[POSITION] == 1;
  return (view->shape[HEAD] == 1 || view->shape[HEAD] == heads) &&
         take(view, HEAD, (fh_run){0, heads}) &&
         (is_summed || take(view, POSITION, (fh_run){0, s->queries.count})) &&
         take(view, INNER, (fh_run){0, s->keys.count});
}

bool fh_cut_sequence(fh_call *call, const fh_attention *a, int64_t index,
                     fh_operand operands[FH_ATTENTION_OPERANDS], fh_attention_params *params) {
  const fh_sequence *s = &a->sequences[index];
  const bool has_scores = s->queries.count > 0 && s->keys.count > 0;
  for (int i = 0; i < FH_ATTENTION_OPERANDS; i++) {
    operands[i].access = cuts[i] == BY_SCORE && !has_scores ? FH_ABSENT : a->operands[i].access;
    if (!operands[i].access) continue;
    const fh_view_list list = i == FH_ATTENTION_KEY     ? a->keys
                              : i == FH_ATTENTION_VALUE ? a->values
                                                        : (fh_view_list){0};
    const fh_view *whole = list.count ? &list.views[s->batches.first] : view_of(a, i);
    fh_view *view = &operands[i].view;
    *view = *whole;
    if (!cut_operand(a, s, i, view)) {
      return fh_refuse(call,
                       "%s, as %s, is too small for sequence %" PRId64 ", of %" PRId64
                       " queries and %" PRId64 " keys",
                       fh_name_of(call, whole).text, fh_shape_text(whole).text,
                       s->batches.first + s->batches.count - 1, s->queries.count, s->keys.count);
    }
    if (a->has_statistics_by_head && (i == FH_ATTENTION_PEAK || i == FH_ATTENTION_TOTAL)) {
      view->stride[POSITION] = whole->stride[POSITION] / whole->shape[HEAD];
      view->stride[HEAD] = s->queries.count * view->stride[POSITION];
    }
  }
  *params = a->params;
  params->keys = s->keys.count;
  params->band = band_of(a, index);
  params->first_bit = s->first_bit;
  return fh_call_ok(call);
}

static bool has_work(const fh_sequence *s, fh_prim prim) {
  return s->queries.count > 0 || (prim == FH_PRIM_ATTENTION_GRAD && s->keys.count > 0);
}

void fh_emit_attention(fh_call *call, fh_prim prim, const fh_attention *a) {
  const int64_t most = shares_bias_grad(a) ? 1 : FH_ATTENTION_MAX_MEMBERS;
  for (int64_t next = 0; next < a->sequence_count && fh_call_ok(call);) {
    int64_t indices[FH_ATTENTION_MAX_MEMBERS], count = 0;
    for (; next < a->sequence_count && count < most; next++) {
      if (has_work(&a->sequences[next], prim)) indices[count++] = next;
    }
    if (count == 0) return;
    fh_step *step = fh_add_step(call, prim, (int32_t)count * FH_ATTENTION_OPERANDS, NULL, NULL,
                                count * sizeof(fh_attention_params));
    for (int64_t i = 0; i < count && fh_call_ok(call); i++) {
      fh_cut_sequence(call, a, indices[i], step->operands + i * FH_ATTENTION_OPERANDS,
                      (fh_attention_params *)step->params + i);
    }
  }
}
