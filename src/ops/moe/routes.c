#include "ops/moe/routes.h"

#include <inttypes.h>

#include "base/arith.h"
#include "ops/moe/routes.ops.h"
#include "ops/quantize/codes.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/require.h"
#include "plan/sort.h"
#include "plan/sparse_gemm.h"

fh_view fh_emit_counting(fh_call *call, int64_t count, int64_t repeats) {
  const fh_view counting = fh_add_temporary(call, ACL_INT64, 1, &count);
  fh_emit_count_slowly(call, fh_max(repeats, 1), &counting);
  return counting;
}

fh_view fh_emit_quotients(fh_call *call, const fh_view *places, int64_t divisor) {
  const fh_view quotients = fh_add_like(call, ACL_INT64, places);
  fh_emit_divide_places(call, places, fh_max(divisor, 1), &quotients);
  return quotients;
}

fh_view fh_emit_order(fh_call *call, const fh_view *keys) {
  const fh_view order = fh_add_like(call, ACL_INT64, keys);
  fh_emit_sort(call, &order, keys, (fh_sort_params){0});
  return order;
}

void fh_emit_inverse(fh_call *call, const fh_view *out, const fh_view *order) {
  if (!fh_expect_shape(call, out, 1, order->shape)) return;
  const fh_view places = fh_add_like(call, out->dtype, order);
  fh_emit_count_slowly(call, 1, &places);
  fh_emit_scatter_on_axis(call, out, 0, order, &places, (fh_indexing){0});
}

void fh_emit_rows_at(fh_call *call, const fh_view *out, const fh_view *source,
                     const fh_view *index) {
  fh_selection selection;
  if (fh_select_on_axis(call, &selection, source, 0, index)) fh_emit_gather(call, out, &selection);
}

fh_routes fh_emit_routes(fh_call *call, const fh_view *tokens, const fh_view *rows,
                         int64_t row_count) {
  const fh_routes routes = {fh_add_like(call, ACL_INT64, rows), fh_add_like(call, ACL_INT64, rows)};
  const fh_view is_bad = fh_add_like(call, ACL_INT32, rows);
  fh_emit_pair_up(call, tokens, rows, row_count, rows->shape[0], &routes.token, &routes.row,
                  &is_bad);
  fh_emit_require(call, &is_bad, "the index of a permuted row is out of range");
  return routes;
}

fh_routes fh_emit_even_routes(fh_call *call, const fh_view *rows, int64_t token_count,
                              int64_t row_count) {
  const int64_t count = rows->shape[0], each = token_count > 0 ? count / token_count : 0;
  if (each * token_count != count) {
    fh_refuse(call,
              "%s has %" PRId64 " entries; expected equally many for each of %" PRId64 " tokens",
              fh_name_of(call, rows).text, count, token_count);
  }
  const fh_view tokens = fh_emit_counting(call, count, each);
  return fh_emit_routes(call, &tokens, rows, row_count);
}

static bool expect_alike(fh_call *call, const fh_view *matrix, const fh_view *other) {
  return fh_expect_same_dtype(call, matrix, other) &&
         fh_expect_shape(call, matrix, 2, (int64_t[]){matrix->shape[0], other->shape[1]});
}

void fh_emit_combine(fh_call *call, const fh_view *tokens, const fh_view *addend,
                     const fh_view *rows, const fh_routes *routes, const fh_view *weights) {
  if (!expect_alike(call, tokens, rows)) return;
  fh_emit_sparse_gemm(call, tokens,
                      (fh_sparse_terms){rows, &routes->token, addend, &routes->row, weights,
                                        FH_NEGATIVE_DROPS_TERM});
}

void fh_emit_spread(fh_call *call, const fh_view *rows, const fh_view *tokens,
                    const fh_routes *routes, const fh_view *weights) {
  fh_emit_combine(call, rows, NULL, tokens, &(fh_routes){routes->row, routes->token}, weights);
}

static fh_view emit_ends(fh_call *call, const fh_view *matrix, const fh_view *places) {
  const fh_view kept = fh_add_like(call, ACL_INT64, places);
  fh_emit_undropped(call, places, &kept);
  return fh_emit_taken(call, matrix, 0, &kept);
}

fh_view fh_emit_route_products(fh_call *call, fh_dtype dtype, const fh_view *tokens,
                               const fh_view *rows, const fh_routes *routes) {
  const fh_view products = fh_add_like(call, dtype, &routes->row);
  if (!expect_alike(call, tokens, rows)) return products;
  if (fh_view_count(rows) == 0 || fh_view_count(tokens) == 0) {
    fh_emit_zeros(call, &products);
    return products;
  }
  const fh_view a = emit_ends(call, tokens, &routes->token),
                b = emit_ends(call, rows, &routes->row);
  fh_emit_sum(call, &products, &a, &b, 1);
  fh_emit_zero_if_dropped(call, fh_compute_type(dtype), &products, &routes->row, &products);
  return products;
}

void fh_emit_tokens_at(fh_call *call, const fh_view *out, const fh_view *tokens,
                       const fh_view *index) {
  fh_view to, from;
  if (fh_expect_same_dtype(call, out, tokens) && fh_expect_whole_bytes(call, out, &to) &&
      fh_expect_whole_bytes(call, tokens, &from)) {
    fh_emit_rows_at(call, &to, &from, index);
  }
}
