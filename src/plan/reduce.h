// Reductions, for operators.
#pragma once

#include "plan/call.h"
#include "prim/reduce.h"

// FLOAT, DOUBLE or INT64: the narrowest that holds every value of `dtype`.
fh_dtype fh_reduce_type(fh_dtype dtype);

// Folds the axes of `input` that lie beyond the rank of `out`. `factor` may be null. An empty `out`
// adds no step.
void fh_emit_reduce(fh_call *call, const fh_view *out, const fh_view *input, const fh_view *factor,
                    fh_reduce_params params);

// The same for an extreme, its position or a product, in the precision that `input` calls for.
void fh_emit_fold(fh_call *call, fh_reduce_op op, const fh_view *out, const fh_view *input);

// sum(input * factor) / divisor, in the precision that `out` calls for.
static inline void fh_emit_sum(fh_call *call, const fh_view *out, const fh_view *input,
                               const fh_view *factor, double divisor) {
  fh_emit_reduce(call, out, input, factor,
                 (fh_reduce_params){FH_REDUCE_SUM, fh_reduce_type(out->dtype), divisor});
}

// The same without a factor, where both views may be complex.
void fh_emit_any_sum(fh_call *call, const fh_view *out, const fh_view *input, double divisor);

// The same over the axes along which `out` broadcasts to `input`: the gradient of that broadcast.
void fh_emit_sum_to_shape(fh_call *call, const fh_view *out, const fh_view *input, double divisor);

// A temporary of the view's shape, whose axes lie in memory in the same order.
fh_view fh_add_temporary_like(fh_call *call, fh_dtype dtype, const fh_view *view);

// `values`, which has one for each row, with size-1 axes behind so that it broadcasts to `rows`.
fh_view fh_as_column(const fh_view *values, const fh_view *rows);

// A temporary for one value from each row, where the first `rank` axes of `rows` count the rows.
typedef struct {
  fh_view values, column;
} fh_per_row;

fh_per_row fh_add_per_row(fh_call *call, fh_dtype dtype, const fh_view *rows, int rank);

// The length of each of those rows.
int64_t fh_row_length(const fh_view *rows, int rank);

// Sorts `count` axes of a view from the farthest apart to the nearest.
void fh_sort_into_memory_order(int *axes, int count, const fh_view *view);
