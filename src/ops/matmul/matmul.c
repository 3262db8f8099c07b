// The plain matrix products. All are torch.matmul, on the ranks that their schemas allow.
#include "ops/matmul/matmul.ops.h"
#include "plan/expect.h"
#include "plan/gemm.h"

static bool broadcast_batch(int *rank, int64_t *shape, fh_view matrices) {
  matrices.rank -= 2;
  return fh_broadcast_shape(rank, shape, &matrices);
}

void fh_plan_matmul(fh_call *call, const fh_matmul_args *args) {
  const fh_view *left = args->self, *right = args->mat2;
  const fh_view a = left->rank == 1 ? fh_view_insert_axis(left, 0, 1) : *left;
  const fh_view b = right->rank == 1 ? fh_view_insert_axis(right, 1, 1) : *right;
  int rank = 0;
  int64_t shape[FH_MAX_RANK];
  const char *conflict = NULL;
  if (a.shape[a.rank - 1] != b.shape[b.rank - 2]) {
    conflict = "their inner sizes must be equal";
  } else if (!broadcast_batch(&rank, shape, a) || !broadcast_batch(&rank, shape, b)) {
    conflict = "their batch axes must broadcast";
  }
  if (conflict) {
    fh_refuse(call, "self has shape %s and %s has shape %s; %s", fh_shape_text(left).text,
              fh_name_of(call, right).text, fh_shape_text(right).text, conflict);
    return;
  }
  shape[rank++] = a.shape[a.rank - 2];
  shape[rank++] = b.shape[b.rank - 1];
  fh_view product;
  if (!fh_expect_shape_loosely(call, args->out, rank, shape, &product)) return;
  fh_emit_gemm(call, &(fh_gemm){.out = &product, .a = &a, .b = &b, .alpha = 1});
}
