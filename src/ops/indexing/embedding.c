#include "ops/indexing/embedding.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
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
