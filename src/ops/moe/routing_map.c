// Permutation by a matrix that says which tokens go to which experts.
#include <inttypes.h>

#include "ops/moe/routes.h"
#include "ops/moe/routing_map.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/mask.h"
#include "plan/sort.h"

// Places in a matrix of [tokens, experts]. `expert` is set only if there is such a matrix.
typedef struct {
  fh_view token, expert;
} cells;

static fh_view flags_of(const fh_view *map) {
  fh_view flags = *map;
  flags.dtype = ACL_BOOL;
  return flags;
}

// The true entries, in order of token or of expert. Any other count of them is a fault.
static cells emit_true_cells(fh_call *call, const fh_view *map, int64_t count, bool by_expert) {
  const fh_view given = flags_of(map), flags = by_expert ? fh_view_transpose(&given, 0, 1) : given;
  const fh_view places = fh_emit_locate(call, 1, (const fh_view *[]){&flags}, count, false);
  return (cells){fh_view_select(&places, 0, by_expert), fh_view_select(&places, 0, !by_expert)};
}

static fh_selection select_cells(const fh_view *matrix, const cells *at) {
  fh_selection selection;
  fh_selection_begin(&selection, matrix);
  fh_selection_append(&selection, FH_WALKS_NONE, at->token.shape[0]);
  fh_selection_pick(&selection, 0, &at->token);
  fh_selection_pick(&selection, 1, &at->expert);
  return selection;
}

static fh_view emit_cell_values(fh_call *call, const fh_view *matrix, const cells *at) {
  const fh_selection selection = select_cells(matrix, at);
  const fh_view values = fh_add_like(call, matrix->dtype, &at->token);
  fh_emit_gather(call, &values, &selection);
  return values;
}

static void emit_matrix_of(fh_call *call, const fh_view *matrix, const cells *at,
                           const fh_view *values) {
  fh_selection selection = select_cells(matrix, at);
  selection.indexing.mode = FH_SCATTER_ADD;
  fh_emit_zeros(call, matrix);
  fh_emit_scatter(call, &selection, values);
}

static int64_t capacity_of(fh_call *call, int64_t rows, int64_t experts) {
  if (experts > 0 && rows % experts == 0) return rows / experts;
  fh_refuse(call,
            "there are %" PRId64 " rows; expected equally many for each of %" PRId64 " experts",
            rows, experts);
  return 1;
}

// The routes of a padded buffer, in which `rows` hold `tokens`. `matrix` may be null.
static fh_routes emit_padded_routes(fh_call *call, const fh_view *tokens, const fh_view *rows,
                                    int64_t token_count, const fh_view *matrix, cells *at) {
  const int64_t count = rows->shape[0];
  fh_expect_shape(call, tokens, 1, &count);
  fh_emit_index_check(call, tokens, token_count, false);
  at->token = *tokens;
  if (matrix)
    at->expert = fh_emit_quotients(call, rows, capacity_of(call, count, matrix->shape[1]));
  return fh_emit_routes(call, tokens, rows, count);
}

// The routes of a packed buffer, of which `rows` lists the rows in order of token.
static fh_routes emit_packed_routes(fh_call *call, const fh_view *rows, int64_t token_count,
                                    const fh_view *map, const fh_view *matrix, cells *at) {
  const int64_t count = rows->shape[0];
  if (!map) {
    if (matrix) fh_refuse_null(call, "routingMap");
    const fh_routes routes = fh_emit_even_routes(call, rows, token_count, count);
    *at = (cells){routes.token, routes.token};
    return routes;
  }
  fh_expect_shape(call, map, 2, (int64_t[]){token_count, (matrix ? matrix : map)->shape[1]});
  *at = emit_true_cells(call, map, count, false);
  return fh_emit_routes(call, &at->token, rows, count);
}

static bool expect_with(fh_call *call, const fh_view *given, const fh_view *needed,
                        const char *name) {
  return given && !needed ? fh_refuse_null(call, name) : fh_call_ok(call);
}

static cells emit_padded_cells(fh_call *call, const fh_view *map, int64_t rows) {
  const int64_t experts = map->shape[1], capacity = capacity_of(call, rows, experts);
  fh_expect_range(call, "the capacity of an expert", capacity, 0, map->shape[0]);
  const fh_view chosen = fh_add_temporary(call, ACL_INT64, 2, (int64_t[]){experts, capacity});
  const fh_view flags = fh_emit_as(call, map, ACL_BOOL), columns = fh_view_transpose(&flags, 0, 1);
  fh_emit_sort(call, &chosen, &columns, (fh_sort_params){.descending = true});
  return (cells){fh_emit_flat(call, &chosen), fh_emit_counting(call, rows, capacity)};
}

void fh_plan_moe_token_permute_with_routing_map(
    fh_call *call, const fh_moe_token_permute_with_routing_map_args *args) {
  const fh_view *map = args->routing_map, *probs = args->probs, *indices = args->sorted_indices_out;
  const int64_t groups = map->shape[args->drop_and_pad];
  const int64_t rows = groups > 0 ? args->num_out_tokens / groups * groups : 0;
  if (!fh_expect_shape(call, map, 2, (int64_t[]){args->tokens->shape[0], map->shape[1]}) ||
      !fh_expect_shape(call, indices, 1, &rows) ||
      !expect_with(call, probs, args->permute_probs_out, "permuteProbsOut") ||
      (probs && !fh_expect_shape(call, probs, 2, map->shape))) {
    return;
  }
  const cells at = args->drop_and_pad ? emit_padded_cells(call, map, rows)
                                      : emit_true_cells(call, map, rows, true);
  fh_emit_rows_at(call, args->permute_tokens_out, args->tokens, &at.token);
  if (probs) {
    const fh_selection selection = select_cells(probs, &at);
    fh_emit_gather(call, args->permute_probs_out, &selection);
  }
  if (args->drop_and_pad) return fh_emit_convert(call, indices, &at.token);
  fh_emit_sort(call, indices, &at.token, (fh_sort_params){0});
}

void fh_plan_moe_token_permute_with_routing_map_grad(
    fh_call *call, const fh_moe_token_permute_with_routing_map_grad_args *args) {
  const fh_view *grad = args->permuted_token_output_grad, *indices = args->sorted_indices;
  const fh_view *probs_grad = args->permuted_probs_output_grad;
  const fh_view *matrix = probs_grad ? args->probs_grad_out : NULL;
  const int64_t tokens = args->tokens_num;
  if (!fh_expect_shape(call, args->tokens_grad_out, 2, (int64_t[]){tokens, grad->shape[1]}) ||
      !fh_expect_shape(call, indices, 1, grad->shape) ||
      !expect_with(call, probs_grad, matrix, "probsGradOut") ||
      (matrix && !(fh_expect_shape(call, probs_grad, 1, grad->shape) &&
                   fh_expect_shape(call, matrix, 2, (int64_t[]){tokens, args->experts_num})))) {
    return;
  }
  cells at;
  const fh_view rows = args->drop_and_pad ? fh_emit_counting(call, grad->shape[0], 1) : *indices;
  const fh_routes routes =
      args->drop_and_pad ? emit_padded_routes(call, indices, &rows, tokens, matrix, &at)
                         : emit_packed_routes(call, &rows, tokens, args->routing_map, matrix, &at);
  fh_emit_combine(call, args->tokens_grad_out, NULL, grad, &routes, NULL);
  if (!matrix) return;
  const fh_view values = fh_emit_taken(call, probs_grad, 0, &rows);
  emit_matrix_of(call, matrix, &at, &values);
}

static bool expect_restored(fh_call *call, fh_ints shape, const fh_view *tokens,
                            const fh_view *probs) {
  return fh_expect_range(call, "the length of restoreShape", shape.count, 2, 2) &&
         fh_expect_shape(call, tokens, 2, shape.values) &&
         (!probs ||
          fh_expect_shape(call, probs, 2, (int64_t[]){tokens->shape[0], probs->shape[1]}));
}

void fh_plan_moe_token_unpermute_with_routing_map(
    fh_call *call, const fh_moe_token_unpermute_with_routing_map_args *args) {
  const fh_view *out = args->unpermuted_tokens, *indices = args->sorted_indices,
                *probs = args->probs;
  if (!expect_restored(call, args->restore_shape, out, probs) ||
      !fh_expect_shape(call, indices, 1, args->permuted_tokens->shape) ||
      !fh_expect_shape(call, args->out_index, 1, indices->shape) ||
      !fh_expect_shape(call, args->permute_token_id, 1, indices->shape) ||
      !expect_with(call, probs, args->permute_probs, "permuteProbs") ||
      (probs && !fh_expect_shape(call, args->permute_probs, 1, indices->shape))) {
    return;
  }
  cells at;
  const int64_t tokens = out->shape[0];
  const fh_view rows = args->drop_and_pad ? fh_emit_counting(call, indices->shape[0], 1) : *indices;
  const fh_routes routes =
      args->drop_and_pad ? emit_padded_routes(call, indices, &rows, tokens, probs, &at)
                         : emit_packed_routes(call, &rows, tokens, args->routing_map, probs, &at);
  fh_view weights;
  if (probs) {
    weights = emit_cell_values(call, probs, &at);
    fh_emit_copy(call, args->permute_probs, &weights);
  }
  fh_emit_combine(call, out, NULL, args->permuted_tokens, &routes, probs ? &weights : NULL);
  if (args->drop_and_pad) {
    fh_emit_sort_values(call, args->permute_token_id, args->out_index, indices,
                        (fh_sort_params){0});
  } else {
    fh_emit_copy(call, args->out_index, indices);
    fh_emit_convert(call, args->permute_token_id, &at.token);
  }
}

void fh_plan_moe_token_unpermute_with_routing_map_grad(
    fh_call *call, const fh_moe_token_unpermute_with_routing_map_grad_args *args) {
  const fh_view *grad = args->unpermuted_tokens_grad, *rows = args->out_index, *probs = args->probs;
  const fh_view *rows_grad = args->permuted_tokens_grad_out, *matrix = args->probs_grad_out;
  if (!expect_restored(call, args->restore_shape, grad, probs) ||
      !fh_expect_shape(call, rows, 1, rows_grad->shape) ||
      !expect_with(call, probs, args->permuted_tokens, "permutedTokens") ||
      !expect_with(call, probs, matrix, "probsGradOut") ||
      (probs && !(fh_expect_shape(call, matrix, 2, probs->shape) &&
                  fh_expect_shape(call, args->permuted_tokens, 2, rows_grad->shape)))) {
    return;
  }
  cells at;
  const int64_t tokens = grad->shape[0];
  const fh_routes routes =
      args->drop_and_pad
          ? emit_padded_routes(call, args->permute_token_id, rows, tokens, probs, &at)
          : emit_packed_routes(call, rows, tokens, args->routing_map, probs, &at);
  if (!probs) return fh_emit_spread(call, rows_grad, grad, &routes, NULL);
  if (!fh_call_ok(call)) return;
  const fh_view weights = emit_cell_values(call, probs, &at);
  const fh_view products =
      fh_emit_route_products(call, matrix->dtype, grad, args->permuted_tokens, &routes);
  emit_matrix_of(call, matrix, &at, &products);
  fh_emit_spread(call, rows_grad, grad, &routes, &weights);
}
