#include "ops/attention/infer_attention.h"

#include <inttypes.h>

#include "base/arith.h"
#include "ops/attention/cache.h"
#include "ops/attention/layout.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"

enum { BATCH, HEAD, POSITION, INNER };
enum { PATTERN_SIZE = 2048, SPARSE_TREE = 9 };

typedef fh_infer_attention arguments;

// "BNSD_BSND" gives the layout of the inputs, and then of the result.
typedef struct {
  char in[5];
  const char *out;
} layouts;

static bool read_layouts(fh_call *call, const char *text, layouts *found) {
  static const char *const known[] = {"BSH",       "BSND",      "BNSD",     "NSD",       "TND",
                                      "NTD",       "BNSD_BSND", "BSH_BNSD", "BSND_BNSD", "BSH_NBSD",
                                      "BSND_NBSD", "BNSD_NBSD", "TND_NTD",  "NTD_TND",   NULL};
  if (!fh_expect_layout(call, "layout", text, known)) return false;
  const size_t length = strcspn(text, "_");
  *found = (layouts){.out = text[length] ? text + length + 1 : text};
  memcpy(found->in, text, length);
  return true;
}

static bool add_queries(fh_call *call, const arguments *args, const char *layout, fh_attention *a) {
  fh_view *query = fh_attention_add(a, FH_ATTENTION_QUERY, FH_READ), rope;
  if (!fh_arrange_heads(call, args->query, layout, args->num_heads, query)) return false;
  if (!args->query_rope != !args->key_rope) {
    return fh_refuse(call, "queryRope and keyRope must both be given, or neither");
  }
  if (args->query_rope && fh_arrange_like(call, args->query_rope, layout, query, -1, &rope)) {
    *query = fh_emit_joined(call, query, &rope, INNER);
  }
  a->query_lengths = (fh_lengths){"seqLengths", args->seq_lengths, fh_is_packed(layout)};
  return fh_call_ok(call);
}

// Takes [M, L], [B, M, L] or [B, H, M, L]; and [B, L] for a single query.
static fh_view with_four_axes(fh_view mask, const fh_view *query, bool is_single) {
  if (mask.rank == 2) {
    const bool is_per_batch = is_single && mask.shape[0] == query->shape[BATCH];
    mask = fh_view_insert_axis(&mask, is_per_batch ? 1 : 0, 1);
  }
  return mask.rank == 3 ? fh_view_insert_axis(&mask, HEAD, 1) : mask;
}

// For a single query, torch_npu documents that only a mask of its own counts.
static bool add_mask(fh_call *call, const arguments *args, fh_attention *a) {
  const fh_view *query = fh_attention_view(a, FH_ATTENTION_QUERY);
  const bool is_single = query->shape[POSITION] == 1 && !a->query_lengths.is_packed;
  if (is_single) a->query_lengths.values.count = 0;
  if (args->sparse_mode == SPARSE_TREE) return true;
  const bool ignores_mode = is_single && !args->query_rope;
  if (!ignores_mode && (args->sparse_mode < 0 || args->sparse_mode > FH_SPARSE_BAND)) {
    return fh_refuse(call, "sparseMode is %" PRId64 "; expected 0 to 4, or 9", args->sparse_mode);
  }
  if (!args->atten_mask) return true;
  if (!fh_expect_range(call, "the rank of attenMask", args->atten_mask->rank, 2, 4)) return false;
  const fh_view mask = with_four_axes(*args->atten_mask, query, is_single);
  const bool is_pattern = args->sparse_mode > FH_SPARSE_MASK &&
                          mask.shape[POSITION] == PATTERN_SIZE && mask.shape[INNER] == PATTERN_SIZE;
  if (!(ignores_mode && is_pattern)) {
    fh_attention_hide(a, &mask, ignores_mode ? FH_SPARSE_MASK : args->sparse_mode, args->pre_tokens,
                      args->next_tokens);
  }
  return true;
}

// A tree mask is a square for each sequence, over its last keys: [B, M, M], or all end to end.
static bool add_tree_mask(fh_call *call, const fh_view *squares, fh_attention *a) {
  const bool is_packed = a->query_lengths.is_packed;
  if (!squares) return fh_refuse(call, "sparseMode is 9, but attenMask is null");
  if (!fh_expect_range(call, "the rank of attenMask", squares->rank, is_packed ? 1 : 3,
                       is_packed ? 1 : 3))
    return false;
  int64_t shape[4] = {0, 1, 0, 0}, used = 0;
  for (const fh_sequence *s = a->sequences; s < a->sequences + a->owned_count; s++) {
    shape[BATCH] += s->batches.count;
    shape[POSITION] = fh_max(shape[POSITION], s->queries.count);
    shape[INNER] = fh_max(shape[INNER], s->keys.count);
  }
  const fh_view mask = fh_add_temporary(call, squares->dtype, 4, shape);
  fh_emit_zeros(call, &mask);
  for (const fh_sequence *s = a->sequences; s < a->sequences + a->owned_count; s++) {
    const int64_t m = s->queries.count;
    const bool fits = is_packed ? used + m * m <= squares->shape[0]
                                : shape[BATCH] == squares->shape[0] &&
                                      m <= fh_min(squares->shape[1], squares->shape[2]);
    if (!fits || m > s->keys.count) {
      return fh_refuse(call,
                       "attenMask has shape %s, which does not fit sequence %" PRId64
                       ", of %" PRId64 " queries and %" PRId64 " keys",
                       fh_shape_text(squares).text, s->batches.first, m, s->keys.count);
    }
    if (m == 0) continue;
    fh_view from = is_packed ? fh_view_slice(squares, 0, used, m * m, 1)
                             : fh_view_slice(squares, 0, s->batches.first, s->batches.count, 1);
    if (is_packed) from = fh_view_split_axis(&from, 0, m);
    from.shape[from.rank - 1] = from.shape[from.rank - 2] = m;
    fh_view to = fh_view_select(&mask, HEAD, 0);
    to = fh_view_slice(&to, 0, s->batches.first, s->batches.count, 1);
    to = fh_view_slice(&to, 1, 0, m, 1);
    to = fh_view_slice(&to, 2, s->keys.count - m, m, 1);
    fh_emit_copy(call, &to, &from);
    used += m * m;
  }
  fh_attention_hide(a, &mask, FH_SPARSE_MASK, 0, 0);
  return fh_call_ok(call);
}

// For one value, or one for each channel of each head.
static const fh_view *by_channel(fh_call *call, const fh_view *given, const fh_view *out,
                                 fh_view *shaped) {
  if (!given) return NULL;
  const bool is_single = fh_view_count(given) == 1;
  const int64_t shape[] = {is_single ? 1 : out->shape[HEAD], 1, is_single ? 1 : out->shape[INNER]};
  *shaped = fh_emit_dense(call, given);
  if (!fh_view_reshape(shaped, 3, shape, shaped)) {
    fh_refuse(call, "%s has shape %s; expected 1 element, or %" PRId64,
              fh_name_of(call, given).text, fh_shape_text(given).text, shape[0] * shape[2]);
  }
  return shaped;
}

static void emit_quantised(fh_call *call, const arguments *args, const fh_view *result,
                           const fh_view *out) {
  fh_view scale, offset;
  fh_emit_nearest_codes(call, out, result,
                        (fh_affine){by_channel(call, args->quant_scale2, out, &scale),
                                    by_channel(call, args->quant_offset2, out, &offset)});
}

static bool add_results(fh_call *call, const arguments *args, const layouts *layout,
                        fh_attention *a, fh_view *out, fh_view *lse) {
  const fh_view *query = fh_attention_view(a, FH_ATTENTION_QUERY);
  const int64_t size = fh_attention_view(a, FH_ATTENTION_VALUE)->shape[INNER];
  if (!fh_arrange_like(call, args->attention_out, layout->out, query, size, out)) return false;
  if (fh_dtype_in(out->dtype, FH_FLOATS) == (args->quant_scale2 != NULL) ||
      (args->quant_offset2 && !args->quant_scale2)) {
    return fh_refuse(call,
                     "quantScale2 must be given for an attentionOut of INT8 or FP8, and it and "
                     "quantOffset2 for no other");
  }
  *fh_attention_add(a, FH_ATTENTION_OUT, FH_WRITE) =
      args->quant_scale2 ? fh_add_temporary(call, ACL_FLOAT, 4, out->shape) : *out;
  if (!args->softmax_lse_flag) return fh_call_ok(call);
  if (!args->softmax_lse) return fh_refuse_null(call, "softmaxLse");
  if (!fh_arrange_like(call, args->softmax_lse, fh_is_packed(layout->in) ? "TND" : "BNSD", query, 1,
                       lse))
    return false;
  *fh_attention_add(a, FH_ATTENTION_PEAK, FH_WRITE) = *lse;
  *fh_attention_add(a, FH_ATTENTION_TOTAL, FH_WRITE) =
      fh_add_temporary(call, ACL_FLOAT, 4, lse->shape);
  return fh_call_ok(call);
}

void fh_plan_fused_infer_attention_score_v5(fh_call *call, const arguments *args) {
  layouts layout;
  fh_attention a;
  fh_view out, lse;
  fh_attention_begin(&a, (float)args->scale);
  if (args->pse_shift) *fh_attention_add(&a, FH_ATTENTION_BIAS, FH_READ) = *args->pse_shift;
  if (args->learnable_sink && fh_expect_shape(call, args->learnable_sink, 1, &args->num_heads)) {
    *fh_attention_add(&a, FH_ATTENTION_SINK, FH_READ) = *args->learnable_sink;
  }
  if (!read_layouts(call, args->layout, &layout) || !add_queries(call, args, layout.in, &a) ||
      !fh_add_key_cache(call, args, layout.in, &a) || !add_mask(call, args, &a) ||
      !add_results(call, args, &layout, &a, &out, &lse) || !fh_find_sequences(call, &a) ||
      (args->sparse_mode == SPARSE_TREE && !add_tree_mask(call, args->atten_mask, &a))) {
    return;
  }
  if (fh_view_count(&out) == 0 && !args->softmax_lse_flag) return;
  fh_emit_attention(call, FH_PRIM_ATTENTION, &a);
  if (args->quant_scale2) emit_quantised(call, args, fh_attention_view(&a, FH_ATTENTION_OUT), &out);
  if (args->softmax_lse_flag) {
    fh_emit_log_sum_exp(call, &lse, fh_attention_view(&a, FH_ATTENTION_TOTAL), &lse);
  }
}

// Its key and value are not lists.
void fh_plan_prompt_flash_attention_v3(fh_call *call,
                                       const fh_prompt_flash_attention_v3_args *args) {
  const arguments fused = {
      .query = args->query,
      .key = {1, args->key},
      .value = {1, args->value},
      .pse_shift = args->pse_shift,
      .atten_mask = args->atten_mask,
      .seq_lengths = args->seq_lengths,
      .seq_lengths_kv = args->seq_lengths_kv,
      .quant_scale2 = args->quant_scale2,
      .quant_offset2 = args->quant_offset2,
      .num_heads = args->num_heads,
      .scale = args->scale,
      .pre_tokens = args->pre_tokens,
      .next_tokens = args->next_tokens,
      .layout = args->layout,
      .num_kv_heads = args->num_kv_heads,
      .sparse_mode = args->sparse_mode,
      .attention_out = args->attention_out,
  };
  fh_plan_fused_infer_attention_score_v5(call, &fused);
}
