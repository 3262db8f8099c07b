#include "ops/indexing/embedding.ops.h"
#include "ops/reduction/vector_norm.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/sparse_gemm.h"

// For each index, one over the number of times that it occurs.
static fh_view emit_shares(fh_call *call, const fh_view *indices, int64_t rows, fh_dtype type) {
  const fh_view counts = fh_emit_counts(call, indices, rows);
  const fh_view own_counts = fh_emit_taken(call, &counts, 0, indices);
  const fh_view shares = fh_add_temporary(call, type, 1, indices->shape);
  fh_emit_share_of(call, &own_counts, &shares);
  return shares;
}

void fh_plan_embedding_dense_backward(fh_call *call, const fh_embedding_dense_backward_args *args) {
  const fh_view *grad = args->grad, *out = args->out;
  const int64_t rows = args->num_weights, width = grad->shape[grad->rank - 1];
  const int64_t count = fh_view_count(args->indices);
  fh_view leading = *grad;
  leading.rank--;
  if (!fh_expect_same_dtype(call, out, grad) ||
      !fh_expect_shape(call, out, 2, (int64_t[]){rows, width}) ||
      (fh_view_count(&leading) != count &&
       !fh_expect_shape(call, args->indices, leading.rank, leading.shape))) {
    return;
  }
  const fh_view source = fh_emit_reshaped(call, grad, 2, (int64_t[]){count, width});
  const fh_view indices = fh_emit_flat(call, args->indices);
  fh_sparse_terms terms = {&source, &indices};
  fh_view shares;
  if (args->scale_grad_by_freq) {
    shares = emit_shares(call, &indices, rows, fh_compute_type(out->dtype));
    terms.weights = &shares;
  }
  fh_emit_sparse_gemm(call, out, terms);
  if (args->padding_idx >= 0 && args->padding_idx < rows) {
    const fh_view padding = fh_view_select(out, 0, args->padding_idx);
    fh_emit_zeros(call, &padding);
  }
}

// Duplicates all write the same values.
void fh_plan_embedding_renorm(fh_call *call, const fh_embedding_renorm_args *args) {
  const fh_view *table = args->self_ref, indices = fh_emit_flat(call, args->indices);
  if (fh_view_count(table) == 0) return fh_emit_index_check(call, &indices, table->shape[0], true);
  fh_selection selection;
  if (!fh_select_on_axis(call, &selection, table, 0, &indices)) return;
  selection.indexing.wraps = true;
  const fh_view rows = fh_add_temporary(call, table->dtype, 2, selection.shape);
  fh_emit_gather(call, &rows, &selection);
  if (fh_view_count(&rows) == 0) return;
  fh_emit_renorm(call, &rows, &rows, args->norm_type, args->max_norm);
  fh_emit_scatter(call, &selection, &rows);
}

void fh_plan_one_hot(fh_call *call, const fh_one_hot_args *args) {
  int axis;
  fh_view out, on, off;
  if (!fh_expect_axis(call, "axis", args->axis, args->self->rank + 1, &axis)) return;
  const fh_view index = fh_view_insert_axis(args->self, axis, args->num_classes);
  if (!fh_expect_shape_loosely(call, args->out, index.rank, index.shape, &out) ||
      !fh_expect_same_dtype(call, args->on_value, &out) ||
      !fh_expect_same_dtype(call, args->off_value, &out) ||
      !fh_expect_shape_loosely(call, args->on_value, 0, out.shape, &on) ||
      !fh_expect_shape_loosely(call, args->off_value, 0, out.shape, &off)) {
    return;
  }
  if (fh_view_count(&out) == 0) return;
  const fh_view column = fh_view_slice(&index, axis, 0, 1, 1);
  const fh_view values = fh_add_like(call, out.dtype, &column);
  const fh_view places = fh_add_like(call, ACL_INT64, &column);
  fh_emit_choose_class(call, fh_compute_type(out.dtype), &column, args->num_classes, &on, &off,
                       &values, &places);
  fh_emit_copy(call, &out, &off);
  fh_selection selection;
  fh_select_along(&selection, &out, axis, &places);
  fh_emit_scatter(call, &selection, &values);
}
