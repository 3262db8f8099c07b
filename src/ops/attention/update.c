// Joining the results of attention over different keys.
#include "base/arith.h"
#include "ops/attention/cache.h"
#include "ops/attention/infer_attention.ops.h"
#include "ops/attention/layout.h"
#include "ops/attention/update.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/reduce.h"

// As [rows, parts].
static fh_view emit_shares(fh_call *call, const fh_attention_update_args *args, int64_t rows) {
  const fh_view stack = fh_add_temporary(call, ACL_FLOAT, 2, (int64_t[]){args->lse.count, rows});
  for (int32_t i = 0; i < args->lse.count; i++) {
    const fh_view row = fh_view_select(&stack, 0, i);
    if (fh_expect_shape(call, &args->lse.views[i], 1, &rows))
      fh_emit_copy(call, &row, &args->lse.views[i]);
  }
  const fh_view shares = fh_view_transpose(&stack, 0, 1);
  const fh_per_row peak = fh_add_per_row(call, ACL_FLOAT, &shares, 1);
  const fh_per_row total = fh_add_per_row(call, ACL_FLOAT, &shares, 1);
  fh_emit_fold(call, FH_REDUCE_MAX, &peak.values, &shares);
  fh_emit_weigh_part(call, &shares, &peak.column);
  fh_emit_sum(call, &total.values, &shares, NULL, 1);
  fh_emit_share_part(call, &shares, &total.column);
  if (args->lse_out && fh_expect_shape(call, args->lse_out, 1, &rows)) {
    fh_emit_log_sum_exp(call, &peak.values, &total.values, args->lse_out);
  }
  return shares;
}

void fh_plan_attention_update(fh_call *call, const fh_attention_update_args *args) {
  const int32_t count = args->lse.count;
  const fh_view *parts = args->local_out.views, *out = args->out;
  if (!fh_expect_range(call, "the number of tensors in lse", count, 1, INT64_MAX) ||
      !fh_expect_range(call, "the number of tensors in localOut", args->local_out.count, count,
                       count)) {
    return;
  }
  for (int32_t i = 0; i < count; i++) {
    if (!fh_expect_shape(call, &parts[i], 2, out->shape)) return;
  }
  const fh_view shares = emit_shares(call, args, out->shape[0]);
  const fh_view sum = count > 2 ? fh_add_temporary(call, ACL_FLOAT, 2, out->shape) : *out;
  if (!fh_call_ok(call)) return;
  const fh_view two[] = {fh_view_slice(&shares, 1, 0, 1, 1),
                         fh_view_slice(&shares, 1, count > 1, 1, 1)};
  if (count == 1) return fh_emit_add_part(call, NULL, parts, two, out);
  fh_emit_mix_parts(call, parts, two, &sum);
  for (int32_t i = 2; i < count; i++) {
    const fh_view share = fh_view_slice(&shares, 1, i, 1, 1);
    fh_emit_add_part(call, &sum, &parts[i], &share, i + 1 < count ? &sum : out);
  }
}

// From dense [T, N, copies], in which each sequence is really [N, S, copies], to [T, N, 1].
static fh_view emit_by_token(fh_call *call, const fh_view *share, const fh_token_places *places) {
  const int64_t tokens = share->shape[0], heads = share->shape[1];
  const fh_view flat = {share->slot, ACL_FLOAT, 1, 0, {tokens * heads}, {share->shape[2]}};
  const fh_view first = fh_view_insert_axis(&places->first, 1, 1),
                end = fh_view_insert_axis(&places->end, 1, 1);
  const fh_view head = fh_ramp(heads, 0, 1), ramp = fh_ramp(tokens, 0, 1),
                token = fh_view_insert_axis(&ramp, 1, 1);
  const fh_view index = fh_add_temporary(call, ACL_INT64, 2, share->shape);
  fh_emit_find_by_head(call, &first, &end, &token, &head, heads, &index);
  const fh_view taken = fh_emit_taken(call, &flat, 0, &index);
  return fh_view_insert_axis(&taken, 2, 1);
}

static bool emit_joined_softmax(fh_call *call, const fh_ring_attention_update_v2_args *args,
                                fh_view shares[2]) {
  const fh_view *like = args->prev_softmax_max;
  const fh_view *const others[] = {args->prev_softmax_sum, args->cur_softmax_max,
                                   args->cur_softmax_sum, args->softmax_max_out,
                                   args->softmax_sum_out};
  for (size_t i = 0; i < FH_COUNT_OF(others); i++)
    fh_expect_shape(call, others[i], like->rank, like->shape);
  for (int i = 0; i < 2; i++)
    shares[i] = fh_add_temporary(call, ACL_FLOAT, like->rank, like->shape);
  fh_emit_join_softmax(call, (fh_view[]){*like, *args->cur_softmax_max},
                       (fh_view[]){*args->prev_softmax_sum, *args->cur_softmax_sum},
                       args->softmax_max_out, args->softmax_sum_out, shares);
  return fh_expect_range(call, "the last size of prevSoftmaxMax", like->shape[like->rank - 1], 1,
                         INT64_MAX);
}

void fh_plan_ring_attention_update_v2(fh_call *call, const fh_ring_attention_update_v2_args *args) {
  static const char *const layouts[] = {"SBH", "TND", NULL}, *const orders[] = {"", "SBH", "TND",
                                                                                NULL};
  const char *layout = args->input_layout;
  const int64_t heads = args->prev_softmax_max->shape[1];
  fh_view parts[2], shares[2], out, statistics;
  if (!fh_expect_layout(call, "inputLayout", layout, layouts) ||
      !fh_expect_layout(call, "inputSoftmaxLayout", args->input_softmax_layout, orders) ||
      !fh_arrange_heads(call, args->prev_attn_out, layout, heads, &parts[0]) ||
      !fh_arrange_like(call, args->cur_attn_out, layout, parts, parts->shape[FH_ATTENTION_INNER],
                       &parts[1]) ||
      !fh_arrange_like(call, args->attn_out, layout, parts, parts->shape[FH_ATTENTION_INNER],
                       &out)) {
    return;
  }
  const char *order = fh_is_packed(layout) ? "TND" : "BNSD";
  if (!fh_arrange_like(call, args->prev_softmax_max, order, parts, -1, &statistics) ||
      !emit_joined_softmax(call, args, shares) || fh_view_count(&out) == 0) {
    return;
  }
  if (fh_is_packed(layout) && !fh_is_packed(args->input_softmax_layout)) {
    if (!args->actual_seq_qlen) return (void)fh_refuse_null(call, "actualSeqQlen");
    const fh_token_places places =
        fh_emit_token_places(call, args->actual_seq_qlen, shares->shape[0]);
    for (int i = 0; i < 2; i++) shares[i] = emit_by_token(call, &shares[i], &places);
  }
  for (int i = 0; i < 2; i++) {
    if (!fh_arrange_heads(call, &shares[i], order, heads, &shares[i])) return;
    shares[i].shape[FH_ATTENTION_INNER] = 1;
  }
  fh_emit_mix_parts(call, parts, shares, &out);
}
