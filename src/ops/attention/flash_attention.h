// The plans of FlashAttentionScore and its gradient, which all their forms share.
#pragma once

#include "plan/call.h"

// What a form lacks is zero.
typedef struct {
  const fh_view *query, *key, *value, *query_rope, *key_rope;
  const fh_view *pse, *drop_mask, *atten_mask, *sink;
  const fh_view *softmax_max, *softmax_sum, *attention;
  fh_ints prefix, query_ends, key_ends;
  double scale, keep_prob;
  int64_t pre_tokens, next_tokens, head_num, sparse_mode;
  const char *layout, *softmax_layout;
  bool adds_pse_last;  // after scaling
  bool has_seed;
  int64_t seed, offset;
  const fh_view *dy, *dq, *dk, *dv, *dq_rope, *dk_rope, *dpse, *dsink;
} fh_flash_attention;

void fh_plan_flash_attention(fh_call *call, const fh_flash_attention *args);
void fh_plan_flash_attention_grad(fh_call *call, const fh_flash_attention *args);
