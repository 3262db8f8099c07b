// The simpler ways to order tokens by expert.
#include "base/arith.h"
#include "ops/indexing/running.h"
#include "ops/moe/routes.h"
#include "ops/moe/routing.ops.h"
#include "ops/sorting/search.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"

enum { RUNNING_COUNTS, COUNTS };
enum { SOURCES, DESTINATIONS };

static fh_view emit_remainders(fh_call *call, const fh_view *places, int64_t divisor) {
  const fh_view remainders = fh_add_like(call, ACL_INT64, places);
  fh_emit_remainder_of(call, places, fh_max(divisor, 1), &remainders);
  return remainders;
}

void fh_plan_moe_init_routing(fh_call *call, const fh_moe_init_routing_args *args) {
  const int64_t tokens = args->x->shape[0], choices = args->expert_idx->shape[1];
  if (!fh_expect_shape(call, args->expert_idx, 2, (int64_t[]){tokens, choices}) ||
      !fh_expect_shape(call, args->row_idx, 2, args->expert_idx->shape)) {
    return;
  }
  const fh_view experts = fh_emit_flat(call, args->expert_idx),
                order = fh_emit_order(call, &experts);
  const fh_view given = fh_emit_flat(call, args->row_idx);
  fh_emit_index_check(call, args->row_idx, tokens * choices, false);
  const fh_view numbers = fh_emit_taken(call, &given, 0, &order);
  const fh_view active =
      fh_view_slice(&numbers, 0, 0, fh_min(args->active_num, tokens) * choices, 1);
  const fh_view sources = emit_remainders(call, &active, tokens);
  fh_emit_rows_at(call, args->expanded_x_out, args->x, &sources);
  fh_emit_rows_at(call, args->expanded_expert_idx_out, &experts, &order);
  fh_emit_zeros(call, args->expanded_row_idx_out);
  fh_emit_inverse(call, args->expanded_row_idx_out, &numbers);
}

void fh_plan_moe_compute_expert_tokens(fh_call *call,
                                       const fh_moe_compute_expert_tokens_args *args) {
  if (!fh_expect_shape(call, args->out, 1, &args->num_experts)) return;
  const fh_view experts = fh_emit_counting(call, args->num_experts, 1);
  fh_plan_search_sorted(
      call, &(fh_search_sorted_args){args->sorted_experts, &experts, args->out->dtype == ACL_INT32,
                                     .right = true, .out = args->out});
}

void fh_plan_moe_re_routing(fh_call *call, const fh_moe_re_routing_args *args) {
  const fh_view *counts = args->expert_token_num_per_rank, *scales = args->per_token_scales;
  const int64_t tokens = args->tokens->shape[0], experts = counts->shape[1];
  if (scales && !args->permute_per_token_scales) fh_refuse_null(call, "permutePerTokenScales");
  const fh_view flat = fh_emit_flat(call, counts);
  fh_view groups;
  if (!fh_expect_shape(call, args->expert_token_num, 1, &experts) ||
      !fh_expect_shape(call, args->permute_token_idx, 1, &tokens) ||
      (scales && !fh_expect_range(call, "the first size of perTokenScales", scales->shape[0],
                                  tokens, tokens)) ||
      !fh_emit_origins(call, &flat, tokens,
                       "expertTokenNumPerRank is negative, or does not add up to the tokens,",
                       &groups)) {
    return;
  }
  const fh_view owners = emit_remainders(call, &groups, experts),
                order = fh_emit_order(call, &owners);
  fh_emit_tokens_at(call, args->permute_tokens, args->tokens, &order);
  if (scales) fh_emit_rows_at(call, args->permute_per_token_scales, scales, &order);
  args->idx_type == SOURCES ? fh_emit_convert(call, args->permute_token_idx, &order)
                            : fh_emit_inverse(call, args->permute_token_idx, &order);
  fh_view totals = fh_emit_counts(call, &owners, experts);
  if (args->expert_token_num_type == RUNNING_COUNTS) totals = fh_emit_running_sums(call, &totals);
  fh_emit_convert(call, args->expert_token_num, &totals);
}
