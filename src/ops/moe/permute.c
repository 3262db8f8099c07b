// Sending tokens to their experts' rows, and bringing the results back.
#include "base/arith.h"
#include "ops/moe/permute.ops.h"
#include "ops/moe/routes.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/sparse_gemm.h"

void fh_plan_moe_token_permute(fh_call *call, const fh_moe_token_permute_args *args) {
  const fh_view *indices = args->indices;
  const int64_t count = fh_view_count(indices), asked = args->num_out_tokens;
  const int64_t kept = asked > 0 ? fh_min(asked, count) : fh_max(count + asked, 0);
  if (!fh_expect_range(call, "the first size of indices", indices->shape[0], args->tokens->shape[0],
                       args->tokens->shape[0])) {
    return;
  }
  const fh_view experts = fh_emit_flat(call, indices), order = fh_emit_order(call, &experts);
  const fh_view first = fh_view_slice(&order, 0, 0, kept, 1);
  const fh_view tokens =
      fh_emit_quotients(call, &first, indices->rank == 2 ? indices->shape[1] : 1);
  fh_emit_rows_at(call, args->permute_tokens_out, args->tokens, &tokens);
  fh_emit_inverse(call, args->sorted_indices_out, &order);
}

void fh_plan_moe_token_permute_grad(fh_call *call, const fh_moe_token_permute_grad_args *args) {
  const fh_view *rows = args->permuted_output_grad, *places = args->sorted_indices;
  const int64_t tokens = args->out->shape[0];
  const fh_routes routes = fh_emit_even_routes(call, places, tokens, rows->shape[0]);
  const int64_t each = tokens > 0 ? places->shape[0] / tokens : args->num_topk;
  if (fh_expect_range(call, "numTopk", args->num_topk, each, each)) {
    fh_emit_combine(call, args->out, NULL, rows, &routes, NULL);
  }
}

// `per_choice` is [tokens, the choices of each], and its entries come out in the routes' order.
static bool emit_per_route(fh_call *call, const fh_view *per_choice, int64_t tokens, int64_t routes,
                           bool is_by_choice, fh_view *flat) {
  const int64_t shape[] = {tokens, tokens > 0 ? routes / tokens : per_choice->shape[1]};
  if (!fh_expect_shape(call, per_choice, 2, shape)) return false;
  const fh_view ordered = is_by_choice ? fh_view_transpose(per_choice, 0, 1) : *per_choice;
  *flat = fh_emit_flat(call, &ordered);
  return true;
}

void fh_plan_moe_token_unpermute(fh_call *call, const fh_moe_token_unpermute_args *args) {
  const fh_view *rows = args->permuted_tokens, *places = args->sorted_indices;
  const int64_t tokens = args->out->shape[0];
  const fh_routes routes = fh_emit_even_routes(call, places, tokens, rows->shape[0]);
  fh_view weights;
  if (!args->probs ||
      emit_per_route(call, args->probs, tokens, places->shape[0], false, &weights)) {
    fh_emit_combine(call, args->out, NULL, rows, &routes, args->probs ? &weights : NULL);
  }
}

void fh_plan_moe_token_unpermute_grad(fh_call *call, const fh_moe_token_unpermute_grad_args *args) {
  const fh_view *grad = args->unpermuted_tokens_grad, *places = args->sorted_indices;
  const fh_view *rows_grad = args->permuted_tokens_grad_out, *probs_grad = args->probs_grad_out;
  const fh_routes routes = fh_emit_even_routes(call, places, grad->shape[0], rows_grad->shape[0]);
  if (!args->probs) return fh_emit_spread(call, rows_grad, grad, &routes, NULL);
  if (!args->permuted_tokens) return (void)fh_refuse_null(call, "permutedTokens");
  if (!probs_grad) return (void)fh_refuse_null(call, "probsGradOut");
  fh_view weights;
  if (!emit_per_route(call, args->probs, grad->shape[0], places->shape[0], false, &weights) ||
      !fh_expect_shape(call, args->permuted_tokens, 2, rows_grad->shape) ||
      !fh_expect_shape(call, probs_grad, 2, args->probs->shape)) {
    return;
  }
  const fh_view products =
      fh_emit_route_products(call, probs_grad->dtype, grad, args->permuted_tokens, &routes);
  fh_emit_copy_reshaped(call, probs_grad, &products);
  fh_emit_spread(call, rows_grad, grad, &routes, &weights);
}

typedef fh_moe_finalize_routing_v2_args finalizing;

static bool check_terms(fh_call *call, const finalizing *args) {
  const fh_view *out = args->out, *terms[] = {args->x1, args->x2, args->bias};
  for (size_t i = 0; i < FH_COUNT_OF(terms); i++) {
    if (!terms[i]) continue;
    const int64_t rows = terms[i] == args->bias ? terms[i]->shape[0] : out->shape[0];
    fh_expect_same_dtype(call, terms[i], out);
    fh_expect_shape(call, terms[i], 2, (int64_t[]){rows, out->shape[1]});
  }
  if (args->bias && !args->expert_idx) fh_refuse_null(call, "expertIdx");
  return fh_expect_same_dtype(call, out, args->expanded_x);
}

// Returns, in FLOAT, all that is added to the rows. A dropped row still has its bias.
static fh_view emit_addend(fh_call *call, const finalizing *args, const fh_view *tokens,
                           const fh_view *weights) {
  const fh_view sums = fh_add_like(call, ACL_FLOAT, args->out);
  const fh_view zero = fh_add_number(call, "0", ACL_FLOAT, fh_number_from_integer(0));
  fh_emit_sum_of_skips(call, args->x1 ? args->x1 : &zero, args->x2 ? args->x2 : &zero, &sums);
  fh_view experts;
  if (args->bias && emit_per_route(call, args->expert_idx, sums.shape[0], tokens->shape[0],
                                   args->drop_pad_mode < 2, &experts)) {
    const fh_view bias = fh_emit_as(call, args->bias, ACL_FLOAT);
    fh_emit_sparse_gemm(call, &sums, (fh_sparse_terms){&bias, tokens, &sums, &experts, weights});
  }
  return sums;
}

static fh_view emit_token_of_each(fh_call *call, int64_t tokens, int64_t routes,
                                  bool is_by_choice) {
  const int64_t each = tokens > 0 ? routes / tokens : 0;
  if (!fh_expect_range(call, "the size of expandedRowIdx", routes, each * tokens, each * tokens) ||
      !is_by_choice) {
    return fh_emit_counting(call, routes, each);
  }
  const fh_view once = fh_emit_counting(call, tokens, 1), all = fh_view_insert_axis(&once, 0, each);
  return fh_emit_flat(call, &all);
}

void fh_plan_moe_finalize_routing_v2(fh_call *call, const finalizing *args) {
  const fh_view *out = args->out, *x = args->expanded_x, *places = args->expanded_row_idx;
  const bool is_by_choice = args->drop_pad_mode < 2;
  const int64_t shape[] = {x->shape[0] * (x->rank == 3 ? x->shape[1] : 1), x->shape[x->rank - 1]};
  const fh_view tokens = emit_token_of_each(call, out->shape[0], places->shape[0], is_by_choice);
  fh_view scales;
  const fh_view *weights = args->scales ? &scales : NULL;
  if (!check_terms(call, args) ||
      (weights && !emit_per_route(call, args->scales, out->shape[0], places->shape[0], is_by_choice,
                                  &scales))) {
    return;
  }
  const fh_view rows = fh_emit_reshaped(call, x, 2, shape);
  const fh_routes routes = fh_emit_routes(call, &tokens, places, shape[0]);
  if (!args->x2 && !args->bias)
    return fh_emit_combine(call, out, args->x1, &rows, &routes, weights);
  const fh_view sums = emit_addend(call, args, &tokens, weights);
  const fh_view wide_rows = fh_emit_as(call, &rows, ACL_FLOAT);
  fh_emit_combine(call, &sums, &sums, &wide_rows, &routes, weights);
  fh_emit_convert(call, out, &sums);
}

void fh_plan_moe_finalize_routing(fh_call *call, const fh_moe_finalize_routing_args *args) {
  fh_plan_moe_finalize_routing_v2(
      call, &(finalizing){args->expanded_x, args->expanded_row_idx, args->x1, args->x2, args->bias,
                          args->scales, args->expert_idx, 0, args->out});
}

void fh_plan_moe_finalize_routing_v4(fh_call *call, const fh_moe_finalize_routing_v4_args *args) {
  const int64_t tokens = args->out->shape[0];
  if (!args->scales && tokens > 0 && args->k > 0) {
    const int64_t each = args->expanded_row_idx->shape[0] / tokens;
    fh_expect_range(call, "k", args->k, each, each);
  }
  fh_plan_moe_finalize_routing_v2(
      call, &(finalizing){args->expanded_x, args->expanded_row_idx, args->x1, args->x2, args->bias,
                          args->scales, args->expert_idx, args->drop_pad_mode, args->out});
}
