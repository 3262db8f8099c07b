#include "prim/attention.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/gemm.h"
#include "plan/lower/lower.h"
#include "plan/lower/lower.ops.h"
#include "plan/reduce.h"

// Of [B, Hkv, H / Hkv, M, ...], in which a key head broadcasts to the query heads that share it.
enum { QUERIES = 3, INNER = 4, RANK = 5 };

static void lower_tile(fh_call *call, const fh_view *const *views, float scale) {
  const fh_view keys = fh_view_transpose(views[FH_ATTENTION_KEY], QUERIES, INNER);
  fh_view scores = *views[FH_ATTENTION_QUERY];
  scores.shape[INNER] = keys.shape[INNER];
  scores = fh_add_temporary(call, ACL_FLOAT, RANK, scores.shape);
  const fh_per_row top = fh_add_per_row(call, ACL_FLOAT, &scores, INNER);
  const fh_per_row sum = fh_add_per_row(call, ACL_FLOAT, &scores, INNER);
  fh_emit_gemm(call, &(fh_gemm){&scores, views[FH_ATTENTION_QUERY], &keys, .alpha = scale});
  if (views[FH_ATTENTION_BIAS] || views[FH_ATTENTION_MASK]) {
    fh_emit_hide_scores(call, &scores, views[FH_ATTENTION_BIAS], views[FH_ATTENTION_MASK]);
  }
  fh_emit_reduce(call, &top.values, &scores, NULL, (fh_reduce_params){FH_REDUCE_MAX, ACL_FLOAT});
  fh_emit_weigh_scores(call, &scores, &top.column);
  fh_emit_sum(call, &sum.values, &scores, NULL, 1);
  fh_emit_share_weights(call, &scores, &sum.column);
  fh_emit_gemm(call,
               &(fh_gemm){views[FH_ATTENTION_OUT], &scores, views[FH_ATTENTION_VALUE], .alpha = 1});
}

void fh_lower_attention(fh_call *call, const fh_step *step) {
  const fh_view *out = fh_view_of(step, FH_ATTENTION_OUT),
                *key = fh_view_of(step, FH_ATTENTION_KEY);
  const int64_t queries = out->shape[2], keys = key->shape[2];
  if (keys == 0) return fh_emit_zeros(call, out);
  const int64_t tile = fh_max(FH_LOWERED_TILE / keys / (out->shape[0] * out->shape[1]), 1);
  for (int64_t first = 0; first < queries && fh_call_ok(call); first += tile) {
    fh_view parts[FH_ATTENTION_OPERANDS];
    const fh_view *views[FH_ATTENTION_OPERANDS] = {0};
    for (int i = 0; i < FH_ATTENTION_OPERANDS; i++) {
      if (!step->operands[i].access) continue;
      views[i] = &parts[i];
      parts[i] = fh_view_split_axis(fh_view_of(step, i), 1, key->shape[1]);
      if (i == FH_ATTENTION_KEY || i == FH_ATTENTION_VALUE) continue;
      parts[i] = fh_view_slice(&parts[i], QUERIES, first, fh_min(tile, queries - first), 1);
    }
    lower_tile(call, views, ((const fh_attention_params *)step->params)->scale);
  }
}
