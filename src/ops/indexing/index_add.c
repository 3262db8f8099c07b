// The operators that add whole slices of one axis.
#include "ops/indexing/indexing.ops.h"
#include "ops/indexing/update.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/sparse_gemm.h"

enum { SHORTEST_WEIGHTED_ROW = 8 };

static const fh_indexing adding = {.mode = FH_SCATTER_ADD};

// The products are not rounded to a narrow dtype.
static void emit_scaled(fh_call *call, const fh_update *update, const fh_view *index,
                        const fh_view *source, const fh_number *alpha) {
  const int last = source->rank - 1;
  const fh_dtype dtype = source->dtype, type = fh_compute_type(dtype);
  if (fh_dtype_in(dtype, FH_REALS) && update->axis < last &&
      source->shape[last] >= SHORTEST_WEIGHTED_ROW) {
    const fh_view out = fh_view_move_axis(&update->target, update->axis, last - 1);
    const fh_view rows = fh_view_move_axis(source, update->axis, last - 1);
    const fh_view weight = fh_add_number(call, "alpha", type, *alpha);
    const fh_view weights = fh_view_insert_axis(&weight, 0, index->shape[0]);
    return fh_emit_sparse_gemm(call, &out, (fh_sparse_terms){&rows, index, &out, NULL, &weights});
  }
  const fh_dtype work = fh_dtype_is_float(dtype) ? type : dtype;
  const fh_view terms = fh_add_like(call, work, source);
  const fh_view sums = fh_emit_as(call, &update->target, work);
  fh_emit_scale_terms(call, type, source, alpha, &terms);
  fh_emit_scatter_on_axis(call, &sums, update->axis, index, &terms, adding);
  if (work != dtype) fh_emit_convert(call, &update->target, &sums);
}

void fh_plan_index_add(fh_call *call, const fh_index_add_args *args) {
  const fh_view index = fh_at_least_rank_1(args->index);
  fh_update update;
  fh_selection selection;
  fh_view source;
  if (!fh_begin_update(call, args->self, args->out, args->dim, &update) ||
      !fh_select_on_axis(call, &selection, &update.target, update.axis, &index) ||
      !fh_expect_same_dtype(call, args->source, args->self) ||
      !fh_expect_shape_loosely(call, args->source, selection.rank, selection.shape, &source)) {
    return;
  }
  if (args->alpha->imag != 0 && !fh_dtype_is_complex(source.dtype)) {
    fh_refuse(call, "alpha is complex; expected a real number, for real tensors");
  } else if (args->alpha->real == 1 && args->alpha->imag == 0) {
    fh_emit_scatter_on_axis(call, &update.target, update.axis, &index, &source, adding);
  } else {
    emit_scaled(call, &update, &index, &source, args->alpha);
  }
}

void fh_plan_index_add_v2(fh_call *call, const fh_index_add_v2_args *args) {
  fh_plan_index_add(call, &(fh_index_add_args){args->self, args->dim, args->index, args->source,
                                               args->alpha, args->out});
}

void fh_plan_coalesce_sparse(fh_call *call, const fh_coalesce_sparse_args *args) {
  const fh_view *places = args->unique_indices;
  const int64_t kept = args->unique_len->shape[0];
  fh_view terms = *args->values, sums = terms;
  terms.shape[0] = places->shape[0];
  sums.shape[0] = kept;
  const int64_t axes = args->indices->shape[1];
  if (!fh_expect_shape(call, args->values, terms.rank, terms.shape) ||
      !fh_expect_shape(call, args->new_values, sums.rank, sums.shape) ||
      !fh_expect_shape(call, args->indices, 2, (int64_t[]){places->shape[0], axes}) ||
      !fh_expect_shape(call, args->new_indices, 2, (int64_t[]){kept, axes})) {
    return;
  }
  fh_emit_zeros(call, args->new_indices);
  fh_emit_scatter_on_axis(call, args->new_indices, 0, places, args->indices, (fh_indexing){0});
  fh_emit_zeros(call, args->new_values);
  fh_emit_scatter_on_axis(call, args->new_values, 0, places, args->values, adding);
}
