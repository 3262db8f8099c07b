#include "ops/attention/flash_attention.h"

#include <inttypes.h>

#include "base/arith.h"
#include "ops/attention/flash_attention.ops.h"
#include "ops/attention/layout.h"
#include "ops/attention/sequences.h"
#include "ops/random/dropout.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/reduce.h"

enum { BATCH, HEAD, POSITION, INNER };
enum { COMPRESSED_PSE_ROWS = 1024 };

typedef fh_flash_attention arguments;

// The tensors as they were given, in the primitive's order of axes.
typedef struct {
  fh_view query, key, value, query_rope, key_rope, attention;
} arranged;

static int64_t count_key_heads(const arguments *args, const fh_view *query) {
  const fh_view *key = args->key;
  const char *heads = strchr(args->layout, 'N');
  if (heads) return key->shape[heads - args->layout];
  return query->shape[INNER] ? key->shape[2] / query->shape[INNER] : args->head_num;
}

static bool arrange(fh_call *call, const arguments *args, arranged *t) {
  static const char *const layouts[] = {"BSH", "SBH", "BSND", "BNSD", "TND", NULL};
  const char *layout = args->layout;
  if (!fh_expect_layout(call, "inputLayout", layout, layouts) ||
      !fh_arrange_heads(call, args->query, layout, args->head_num, &t->query)) {
    return false;
  }
  const int64_t key_heads = count_key_heads(args, &t->query);
  if (key_heads == 0 || args->head_num % key_heads != 0) {
    return fh_refuse(call, "key has %" PRId64 " heads; expected a divisor of headNum, %" PRId64,
                     key_heads, args->head_num);
  }
  if (!args->query_rope != !args->key_rope) {
    return fh_refuse(call, "queryRope and keyRope must both be given, or neither");
  }
  return fh_arrange_heads(call, args->key, layout, key_heads, &t->key) &&
         fh_expect_same_size(call, &t->key, &t->query, INNER) &&
         fh_arrange_like(call, args->value, layout, &t->key, -1, &t->value) &&
         fh_arrange_like(call, args->attention, layout, &t->query, t->value.shape[INNER],
                         &t->attention) &&
         (!args->query_rope ||
          (fh_arrange_like(call, args->query_rope, layout, &t->query, -1, &t->query_rope) &&
           fh_arrange_like(call, args->key_rope, layout, &t->key, t->query_rope.shape[INNER],
                           &t->key_rope)));
}

static bool add_statistic(fh_call *call, const arguments *args, fh_attention *a, int operand,
                          const fh_view *given) {
  fh_view *view = fh_attention_add(a, operand, args->dy ? FH_READ : FH_WRITE);
  const char *layout = fh_is_packed(args->layout) ? "TND" : "BNSD";
  if (!fh_arrange_like(call, given, layout, fh_attention_view(a, FH_ATTENTION_QUERY), -1, view) ||
      !fh_expect_range(call, "the last size of softmaxMax and softmaxSum", view->shape[INNER], 1,
                       INT64_MAX)) {
    return false;
  }
  if (a->has_statistics_by_head) {
    const fh_view dense = args->dy || fh_view_is_dense(given)
                              ? fh_emit_dense(call, given)
                              : fh_add_temporary(call, ACL_FLOAT, 3, given->shape);
    *view = (fh_view){dense.slot,
                      ACL_FLOAT,
                      4,
                      dense.offset,
                      {1, view->shape[HEAD], view->shape[POSITION], view->shape[INNER]},
                      {0, 0, view->shape[HEAD] * view->shape[INNER], 1}};
  }
  if (args->dy) view->shape[INNER] = 1;
  return true;
}

static bool is_pse_compressed(const arguments *args, const arranged *t) {
  return args->pse->shape[POSITION] == COMPRESSED_PSE_ROWS &&
         (fh_is_packed(args->layout) || t->query.shape[POSITION] > COMPRESSED_PSE_ROWS);
}

// An ALiBi bias depends only on a key's distance behind its query, so its last row has every value.
static fh_view emit_expanded(fh_call *call, const fh_view *pse) {
  const int64_t length = pse->shape[INNER];
  const fh_view last = fh_view_select(pse, POSITION, COMPRESSED_PSE_ROWS - 1);
  const int64_t shape[] = {pse->shape[BATCH], pse->shape[HEAD], 2 * length};
  const fh_view padded = fh_add_temporary(call, pse->dtype, 3, shape);
  const fh_view behind = fh_view_slice(&padded, 2, 0, length, 1);
  fh_emit_zeros(call, &padded);
  fh_emit_copy(call, &behind, &last);
  fh_view bias = fh_view_insert_axis(&behind, POSITION, length);
  bias.offset += length - 1;
  bias.stride[POSITION] = -1;
  return bias;
}

static bool add_pse(fh_call *call, const arguments *args, const arranged *t, fh_attention *a) {
  fh_view *bias = fh_attention_add(a, FH_ATTENTION_BIAS, FH_READ);
  a->params.bias_scale = args->adds_pse_last ? 1 : a->params.scale;
  *bias = *args->pse;
  if (!fh_expect_same_size(call, bias, &t->query, HEAD)) return false;
  if (is_pse_compressed(args, t)) {
    *bias = emit_expanded(call, args->pse);
    return fh_call_ok(call);
  }
  const int64_t shape[] = {t->query.shape[BATCH], args->head_num, t->query.shape[POSITION],
                           t->key.shape[POSITION]};
  if (fh_is_packed(args->layout)) {
    return fh_refuse(call, "pse has shape %s; with layout TND it must have %d rows",
                     fh_shape_text(bias).text, COMPRESSED_PSE_ROWS);
  }
  const int64_t repeated[] = {bias->shape[BATCH] == 1 ? 1 : shape[BATCH], shape[HEAD],
                              bias->shape[POSITION] == 1 ? 1 : shape[POSITION], shape[INNER]};
  return fh_expect_shape(call, bias, 4, repeated);
}

static bool add_lengths(fh_call *call, const arguments *args, fh_attention *a) {
  static const char *const orders[] = {"", "same_as_input", NULL};
  const char *order = args->softmax_layout ? args->softmax_layout : "";
  if (!fh_expect_layout(call, "softmaxLayout", order, orders)) return false;
  if (!fh_is_packed(args->layout)) {
    return (args->query_ends.count == 0 && args->key_ends.count == 0) ||
           fh_refuse(call, "actualSeqQLen and actualSeqKvLen are only for layout TND");
  }
  a->query_lengths = (fh_lengths){"actualSeqQLen", args->query_ends, true};
  a->key_lengths = (fh_lengths){"actualSeqKvLen", args->key_ends, true};
  a->has_statistics_by_head = !*order;
  return true;
}

static fh_view emit_whole(fh_call *call, const fh_view *view, const fh_view *rope, bool has_rope) {
  return has_rope ? fh_emit_joined(call, view, rope, INNER) : *view;
}

// All but the result, or the gradients.
static bool add_inputs(fh_call *call, const arguments *args, arranged *t, fh_attention *a) {
  if (!arrange(call, args, t)) return false;
  fh_attention_begin(a, (float)args->scale);
  *fh_attention_add(a, FH_ATTENTION_QUERY, FH_READ) =
      emit_whole(call, &t->query, &t->query_rope, args->query_rope);
  *fh_attention_add(a, FH_ATTENTION_KEY, FH_READ) =
      emit_whole(call, &t->key, &t->key_rope, args->key_rope);
  *fh_attention_add(a, FH_ATTENTION_VALUE, FH_READ) = t->value;
  if (args->atten_mask) {
    fh_view mask = *args->atten_mask;
    while (mask.rank < 4) mask = fh_view_insert_axis(&mask, 0, 1);
    fh_attention_hide(a, &mask, args->sparse_mode, args->pre_tokens, args->next_tokens);
  }
  a->prefixes = args->prefix;
  return add_lengths(call, args, a) &&
         add_statistic(call, args, a, FH_ATTENTION_PEAK, args->softmax_max) &&
         add_statistic(call, args, a, FH_ATTENTION_TOTAL, args->softmax_sum) &&
         (!args->pse || add_pse(call, args, t, a)) &&
         (!args->sink || fh_expect_shape(call, args->sink, 1, &args->head_num));
}

// Once the sequences are known.
static bool add_dropout(fh_call *call, const arguments *args, fh_attention *a) {
  if (!(args->keep_prob >= 0 && args->keep_prob <= 1)) {
    return fh_refuse(call, "keepProb is %g; expected 0 to 1", args->keep_prob);
  }
  if (args->keep_prob == 1) return true;
  const int64_t bytes = fh_ceil_div(a->bit_count, 8);
  fh_view bits;
  if (args->drop_mask) {
    if (!fh_expect_range(call, "the size of dropMask", fh_view_count(args->drop_mask), bytes,
                         INT64_MAX))
      return false;
    bits = fh_emit_dense(call, args->drop_mask);
  } else if (args->has_seed) {
    bits = fh_add_temporary(call, ACL_UINT8, 1, &bytes);
    // torch_npu subtracts in FP32 when it draws the mask itself.
    fh_emit_dropout_mask(call, 1.0f - (float)args->keep_prob,
                         fh_source_by_value(call, args->seed, args->offset), &bits);
  } else {
    return fh_refuse(call, "keepProb is %g, but dropMask is null", args->keep_prob);
  }
  *fh_attention_add(a, FH_ATTENTION_KEPT, FH_READ) =
      (fh_view){bits.slot, ACL_UINT8, 1, bits.offset, {bytes}, {1}};
  a->params.keep_scale = args->keep_prob > 0 ? (float)(1 / args->keep_prob) : 0;
  return fh_call_ok(call);
}

// Those by head pass through a temporary if they are not dense.
static void emit_statistic(fh_call *call, const fh_view *given, const fh_view *written) {
  if (written->slot == given->slot) return;
  fh_view dense = fh_view_dense(ACL_FLOAT, given->rank, given->shape);
  dense.slot = written->slot;
  fh_emit_copy(call, given, &dense);
}

void fh_plan_flash_attention(fh_call *call, const arguments *args) {
  arranged t;
  fh_attention a;
  if (!add_inputs(call, args, &t, &a)) return;
  *fh_attention_add(&a, FH_ATTENTION_OUT, FH_WRITE) = t.attention;
  if (args->sink) *fh_attention_add(&a, FH_ATTENTION_SINK, FH_READ) = *args->sink;
  if (!fh_find_sequences(call, &a) || !add_dropout(call, args, &a)) return;
  fh_emit_attention(call, FH_PRIM_ATTENTION, &a);
  emit_statistic(call, args->softmax_max, fh_attention_view(&a, FH_ATTENTION_PEAK));
  emit_statistic(call, args->softmax_sum, fh_attention_view(&a, FH_ATTENTION_TOTAL));
}

// A gradient, and that of its rotary part. The primitive sums them in one FLOAT tensor.
typedef struct {
  fh_view front, rope;
  bool has_rope;
} gradient;

static bool add_gradient(fh_call *call, const arguments *args, fh_attention *a, int operand,
                         const fh_view *given, const fh_view *of, const fh_view *given_rope,
                         const fh_view *of_rope, gradient *g) {
  g->has_rope = of_rope && given_rope;
  if (!fh_arrange_like(call, given, args->layout, of, of->shape[INNER], &g->front) ||
      (of_rope && given_rope &&
       !fh_arrange_like(call, given_rope, args->layout, of, of_rope->shape[INNER], &g->rope))) {
    return false;
  }
  fh_view sum = g->front;
  if (of_rope) sum.shape[INNER] += of_rope->shape[INNER];
  if (of_rope || sum.dtype != ACL_FLOAT) sum = fh_add_temporary(call, ACL_FLOAT, 4, sum.shape);
  *fh_attention_add(a, operand, FH_WRITE) = sum;
  return fh_call_ok(call);
}

static void emit_gradient(fh_call *call, const gradient *g, const fh_view *sum) {
  if (sum->slot == g->front.slot) return;
  const int64_t size = g->front.shape[INNER];
  const fh_view front = fh_view_slice(sum, INNER, 0, size, 1);
  const fh_view rope = fh_view_slice(sum, INNER, size, sum->shape[INNER] - size, 1);
  fh_emit_convert(call, &g->front, &front);
  if (g->has_rope) fh_emit_convert(call, &g->rope, &rope);
}

// A compressed pse counts as a constant.
static bool add_pse_gradient(fh_call *call, const arguments *args, const arranged *t,
                             fh_attention *a) {
  if (!fh_expect_shape(call, args->dpse, 4, args->pse->shape)) return false;
  const bool is_constant = is_pse_compressed(args, t);
  const fh_view sum = is_constant || args->dpse->dtype == ACL_FLOAT
                          ? *args->dpse
                          : fh_add_temporary(call, ACL_FLOAT, 4, args->dpse->shape);
  fh_emit_zeros(call, &sum);
  if (!is_constant) *fh_attention_add(a, FH_ATTENTION_BIAS_GRAD, FH_READ | FH_WRITE) = sum;
  return fh_call_ok(call);
}

// Overwrites the deltas.
static void emit_sink_gradient(fh_call *call, const arguments *args, fh_attention *a) {
  if (!fh_expect_shape(call, args->dsink, 1, &args->head_num)) return;
  fh_view sink = *args->sink;
  while (sink.rank < 3) sink = fh_view_insert_axis(&sink, sink.rank, 1);
  for (int64_t i = 0; i < a->sequence_count; i++) {
    fh_operand operands[FH_ATTENTION_OPERANDS];
    fh_attention_params params;
    if (!fh_cut_sequence(call, a, i, operands, &params)) return;
    fh_emit_differentiate_sink(call, &operands[FH_ATTENTION_DELTA].view, &sink,
                               &operands[FH_ATTENTION_PEAK].view,
                               &operands[FH_ATTENTION_TOTAL].view);
  }
  const fh_view by_head = fh_view_transpose(fh_attention_view(a, FH_ATTENTION_DELTA), BATCH, HEAD);
  fh_emit_sum(call, args->dsink, &by_head, NULL, 1);
}

void fh_plan_flash_attention_grad(fh_call *call, const arguments *args) {
  arranged t;
  fh_attention a;
  gradient dq, dk, dv;
  const bool has_rope = args->query_rope;
  if (!add_inputs(call, args, &t, &a) ||
      !fh_arrange_like(call, args->dy, args->layout, &t.query, t.value.shape[INNER],
                       fh_attention_add(&a, FH_ATTENTION_OUT, FH_READ)) ||
      !add_gradient(call, args, &a, FH_ATTENTION_QUERY_GRAD, args->dq, &t.query, args->dq_rope,
                    has_rope ? &t.query_rope : NULL, &dq) ||
      !add_gradient(call, args, &a, FH_ATTENTION_KEY_GRAD, args->dk, &t.key, args->dk_rope,
                    has_rope ? &t.key_rope : NULL, &dk) ||
      !add_gradient(call, args, &a, FH_ATTENTION_VALUE_GRAD, args->dv, &t.value, NULL, NULL, &dv) ||
      (args->pse && args->dpse && !add_pse_gradient(call, args, &t, &a)) ||
      !fh_find_sequences(call, &a) || !add_dropout(call, args, &a)) {
    return;
  }
  const fh_view delta = fh_add_temporary(call, ACL_FLOAT, 3, t.query.shape);
  fh_emit_sum(call, &delta, fh_attention_view(&a, FH_ATTENTION_OUT), &t.attention, 1);
  *fh_attention_add(&a, FH_ATTENTION_DELTA, FH_READ) = fh_view_insert_axis(&delta, INNER, 1);
  fh_emit_attention(call, FH_PRIM_ATTENTION_GRAD, &a);

  emit_gradient(call, &dq, fh_attention_view(&a, FH_ATTENTION_QUERY_GRAD));
  emit_gradient(call, &dk, fh_attention_view(&a, FH_ATTENTION_KEY_GRAD));
  emit_gradient(call, &dv, fh_attention_view(&a, FH_ATTENTION_VALUE_GRAD));
  if (args->dpse && a.operands[FH_ATTENTION_BIAS_GRAD].access && args->dpse->dtype != ACL_FLOAT) {
    fh_emit_convert(call, args->dpse, fh_attention_view(&a, FH_ATTENTION_BIAS_GRAD));
  }
  if (args->sink && args->dsink) emit_sink_gradient(call, args, &a);
}
