// The forms of FlashAttentionScore and its gradient differ only in which groups of arguments they
// have. Each macro names a group.
#include "ops/attention/flash_attention.h"
#include "ops/attention/flash_attention.ops.h"

#define SHARED(a)                                                                              \
  .query = (a)->query, .key = (a)->key, .value = (a)->value, .pse = (a)->pse,                  \
  .drop_mask = (a)->drop_mask, .atten_mask = (a)->atten_mask, .softmax_max = (a)->softmax_max, \
  .softmax_sum = (a)->softmax_sum, .prefix = (a)->prefix, .scale = (a)->scale,                 \
  .keep_prob = (a)->keep_prob, .pre_tokens = (a)->pre_tokens, .next_tokens = (a)->next_tokens, \
  .head_num = (a)->head_num, .sparse_mode = (a)->sparse_mode, .layout = (a)->input_layout
#define FORWARD(a) SHARED(a), .attention = (a)->attention_out
#define BACKWARD(a)                                                                       \
  SHARED(a), .attention = (a)->attention_in, .dy = (a)->dy, .dq = (a)->dq, .dk = (a)->dk, \
             .dv = (a)->dv, .dpse = (a)->dpse
#define ENDS(a) .query_ends = (a)->actual_seq_q_len, .key_ends = (a)->actual_seq_kv_len
#define PSE_TYPE(a) .adds_pse_last = (a)->pse_type == 0
#define STATISTICS(a) .softmax_layout = (a)->softmax_layout
#define SEED(a) .has_seed = true, .seed = (a)->seed, .offset = (a)->offset
#define SINK(a) .sink = (a)->sink
#define SINK_GRAD(a) SINK(a), .dsink = (a)->dsink
#define ROPE(a) .query_rope = (a)->query_rope, .key_rope = (a)->key_rope
#define ROPE_GRAD(a) ROPE(a), .dq_rope = (a)->dq_rope, .dk_rope = (a)->dk_rope

void fh_plan_flash_attention_score(fh_call *call, const fh_flash_attention_score_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){FORWARD(args)});
}

void fh_plan_flash_attention_score_v2(fh_call *call, const fh_flash_attention_score_v2_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){FORWARD(args), PSE_TYPE(args)});
}

void fh_plan_flash_attention_score_v3(fh_call *call, const fh_flash_attention_score_v3_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){FORWARD(args), PSE_TYPE(args), SINK(args)});
}

void fh_plan_flash_attention_score_v4(fh_call *call, const fh_flash_attention_score_v4_args *args) {
  fh_plan_flash_attention(
      call, &(fh_flash_attention){FORWARD(args), ENDS(args), PSE_TYPE(args), STATISTICS(args),
                                  ROPE(args), SINK(args), SEED(args)});
}

void fh_plan_flash_attention_var_len_score(fh_call *call,
                                           const fh_flash_attention_var_len_score_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){FORWARD(args), ENDS(args)});
}

void fh_plan_flash_attention_var_len_score_v2(
    fh_call *call, const fh_flash_attention_var_len_score_v2_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){FORWARD(args), ENDS(args), PSE_TYPE(args)});
}

void fh_plan_flash_attention_var_len_score_v3(
    fh_call *call, const fh_flash_attention_var_len_score_v3_args *args) {
  fh_plan_flash_attention(
      call, &(fh_flash_attention){FORWARD(args), ENDS(args), PSE_TYPE(args), ROPE(args)});
}

void fh_plan_flash_attention_var_len_score_v4(
    fh_call *call, const fh_flash_attention_var_len_score_v4_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){FORWARD(args), ENDS(args), STATISTICS(args)});
}

void fh_plan_flash_attention_var_len_score_v5(
    fh_call *call, const fh_flash_attention_var_len_score_v5_args *args) {
  fh_plan_flash_attention(call, &(fh_flash_attention){FORWARD(args), ENDS(args), PSE_TYPE(args),
                                                      STATISTICS(args), ROPE(args), SINK(args)});
}

void fh_plan_flash_attention_score_grad(fh_call *call,
                                        const fh_flash_attention_score_grad_args *args) {
  fh_plan_flash_attention_grad(call, &(fh_flash_attention){BACKWARD(args)});
}

void fh_plan_flash_attention_score_grad_v2(fh_call *call,
                                           const fh_flash_attention_score_grad_v2_args *args) {
  fh_plan_flash_attention_grad(call, &(fh_flash_attention){BACKWARD(args), PSE_TYPE(args)});
}

void fh_plan_flash_attention_score_grad_v3(fh_call *call,
                                           const fh_flash_attention_score_grad_v3_args *args) {
  fh_plan_flash_attention_grad(
      call, &(fh_flash_attention){BACKWARD(args), PSE_TYPE(args), SINK_GRAD(args)});
}

void fh_plan_flash_attention_score_grad_v4(fh_call *call,
                                           const fh_flash_attention_score_grad_v4_args *args) {
  fh_plan_flash_attention_grad(
      call, &(fh_flash_attention){BACKWARD(args), ENDS(args), PSE_TYPE(args), STATISTICS(args),
                                  ROPE_GRAD(args), SINK_GRAD(args), SEED(args)});
}

void fh_plan_flash_attention_unpadding_score_grad(
    fh_call *call, const fh_flash_attention_unpadding_score_grad_args *args) {
  fh_plan_flash_attention_grad(call, &(fh_flash_attention){BACKWARD(args), ENDS(args)});
}

void fh_plan_flash_attention_unpadding_score_grad_v2(
    fh_call *call, const fh_flash_attention_unpadding_score_grad_v2_args *args) {
  fh_plan_flash_attention_grad(call,
                               &(fh_flash_attention){BACKWARD(args), ENDS(args), PSE_TYPE(args)});
}

void fh_plan_flash_attention_unpadding_score_grad_v3(
    fh_call *call, const fh_flash_attention_unpadding_score_grad_v3_args *args) {
  fh_plan_flash_attention_grad(
      call, &(fh_flash_attention){BACKWARD(args), ENDS(args), PSE_TYPE(args), ROPE_GRAD(args)});
}

void fh_plan_flash_attention_unpadding_score_grad_v4(
    fh_call *call, const fh_flash_attention_unpadding_score_grad_v4_args *args) {
  fh_plan_flash_attention_grad(call,
                               &(fh_flash_attention){BACKWARD(args), ENDS(args), STATISTICS(args)});
}

void fh_plan_flash_attention_unpadding_score_grad_v5(
    fh_call *call, const fh_flash_attention_unpadding_score_grad_v5_args *args) {
  fh_plan_flash_attention_grad(
      call, &(fh_flash_attention){BACKWARD(args), ENDS(args), PSE_TYPE(args), STATISTICS(args),
                                  ROPE_GRAD(args), SINK_GRAD(args)});
}
