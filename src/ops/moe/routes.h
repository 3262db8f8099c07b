// Routes: the pairs of a token and a row of the experts' buffer, along which data goes both ways.
#pragma once

#include "plan/call.h"

// INT64, with an entry for each route. A route that is dropped has -1 in both.
typedef struct {
  fh_view token, row;
} fh_routes;

// Returns an INT64 temporary of 0, 1, 2..., each `repeats` times, of `count` entries in all.
fh_view fh_emit_counting(fh_call *call, int64_t count, int64_t repeats);

// Returns an INT64 temporary of places / divisor.
fh_view fh_emit_quotients(fh_call *call, const fh_view *places, int64_t divisor);

// Returns the positions that sort `keys`, of rank 1.
fh_view fh_emit_order(fh_call *call, const fh_view *keys);

// out[order[i]] = i.
void fh_emit_inverse(fh_call *call, const fh_view *out, const fh_view *order);

// out = source[index], on the first axis.
void fh_emit_rows_at(fh_call *call, const fh_view *out, const fh_view *source,
                     const fh_view *index);

// The same for tokens, which may be of any format.
void fh_emit_tokens_at(fh_call *call, const fh_view *out, const fh_view *tokens,
                       const fh_view *index);

// The buffer has `row_count` rows. An entry of `rows` is dropped if it is -1, or beyond the buffer
// but below the number of routes, which is what cutting a permutation short leaves.
fh_routes fh_emit_routes(fh_call *call, const fh_view *tokens, const fh_view *rows,
                         int64_t row_count);

// The same, where each of `token_count` tokens has equally many consecutive entries of `rows`.
fh_routes fh_emit_even_routes(fh_call *call, const fh_view *rows, int64_t token_count,
                              int64_t row_count);

// In these, `weights` has an entry for each route, or is null. Matrices have one real dtype and
// one width, or are refused.

// tokens = addend, if it is not null, + the weighted sum of each token's rows.
void fh_emit_combine(fh_call *call, const fh_view *tokens, const fh_view *addend,
                     const fh_view *rows, const fh_routes *routes, const fh_view *weights);

// Its transpose: rows = the weighted token of each, or zeros.
void fh_emit_spread(fh_call *call, const fh_view *rows, const fh_view *tokens,
                    const fh_routes *routes, const fh_view *weights);

// Returns, in `dtype`, the dot product of each route's token and row, or 0.
fh_view fh_emit_route_products(fh_call *call, fh_dtype dtype, const fh_view *tokens,
                               const fh_view *rows, const fh_routes *routes);
