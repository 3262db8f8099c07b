// The four prototypes whose plans the other forms share, as one set of arguments.
#include "ops/attention/flash_attention.h"
#include "ops/attention/flash_attention.ops.h"

#define INPUTS(a)                                                                              \
  .query = (a)->query, .key = (a)->key, .value = (a)->value, .query_rope = (a)->query_rope,    \
  .key_rope = (a)->key_rope, .pse = (a)->pse, .drop_mask = (a)->drop_mask,                     \
  .atten_mask = (a)->atten_mask, .sink = (a)->sink, .softmax_max = (a)->softmax_max,           \
  .softmax_sum = (a)->softmax_sum, .prefix = (a)->prefix, .query_ends = (a)->actual_seq_q_len, \
  .key_ends = (a)->actual_seq_kv_len, .scale = (a)->scale, .keep_prob = (a)->keep_prob,        \
  .pre_tokens = (a)->pre_tokens, .next_tokens = (a)->next_tokens, .head_num = (a)->head_num,   \
  .sparse_mode = (a)->sparse_mode, .layout = (a)->input_layout,                                \
  .softmax_layout = (a)->softmax_layout, .adds_pse_last = (a)->pse_type == 0
#define RESULT(a) .attention = (a)->attention_out
#define GRADIENTS(a)                                                                          \
  .attention = (a)->attention_in, .dy = (a)->dy, .dq = (a)->dq, .dk = (a)->dk, .dv = (a)->dv, \
  .dq_rope = (a)->dq_rope, .dk_rope = (a)->dk_rope, .dpse = (a)->dpse, .dsink = (a)->dsink
#define SEED(a) .has_seed = true, .seed = (a)->seed, .offset = (a)->offset

void fh_plan_flash_attention_var_len_score_v5(
    fh_call *call, const fh_flash_attention_var_len_score_v5_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){INPUTS(args), RESULT(args)});
}

void fh_plan_flash_attention_score_v4(fh_call *call, const fh_flash_attention_score_v4_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){INPUTS(args), RESULT(args), SEED(args)});
}

void fh_plan_flash_attention_unpadding_score_grad_v5(
    fh_call *call, const fh_flash_attention_unpadding_score_grad_v5_args *args) {
  fh_plan_flash_attention_grad(call, &(fh_flash_attention){INPUTS(args), GRADIENTS(args)});
}

void fh_plan_flash_attention_score_grad_v4(fh_call *call,
                                           const fh_flash_attention_score_grad_v4_args *args) {
  fh_plan_flash_attention_grad(call,
                               &(fh_flash_attention){INPUTS(args), GRADIENTS(args), SEED(args)});
}
