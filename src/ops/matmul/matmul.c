// The plain matrix products. All are torch.matmul, on the ranks that their schemas allow.
#include "ops/matmul/matmul.h"

#include "ops/matmul/matmul.ops.h"
#include "plan/cube_math.h"
#include "plan/expect.h"
#include "plan/product.h"
#include "plan/reduce.h"

static bool broadcast_batch(int *rank, int64_t *shape, fh_view matrices) {
  matrices.rank -= 2;
  return fh_broadcast_shape(rank, shape, &matrices);
}

bool fh_expect_product(fh_call *call, const fh_view *a, const fh_view *b, const fh_view *out,
                       fh_view *shaped) {
  int rank = 0;
  int64_t shape[FH_MAX_RANK];
  const char *conflict = NULL;
  if (a->shape[a->rank - 1] != b->shape[b->rank - 2]) {
    conflict = "their inner sizes must be equal";
  } else if (!broadcast_batch(&rank, shape, *a) || !broadcast_batch(&rank, shape, *b)) {
    conflict = "their batch axes must broadcast";
  }
  if (conflict) {
    return fh_refuse(call, "%s has shape %s and %s has shape %s; %s", fh_name_of(call, a).text,
                     fh_shape_text(a).text, fh_name_of(call, b).text, fh_shape_text(b).text,
                     conflict);
  }
  shape[rank++] = a->shape[a->rank - 2];
  shape[rank++] = b->shape[b->rank - 1];
  return fh_expect_shape_loosely(call, out, rank, shape, shaped);
}

static void plan_product(fh_call *call, const fh_view *left, const fh_view *right,
                         const fh_view *out, bool may_round) {
  const fh_view a = left->rank == 1 ? fh_view_insert_axis(left, 0, 1) : *left;
  const fh_view b = right->rank == 1 ? fh_view_insert_axis(right, 1, 1) : *right;
  fh_view product;
  if (fh_expect_product(call, &a, &b, out, &product)) {
    fh_emit_product(call, &(fh_product){&product, &a, &b, .may_round = may_round});
  }
}

void fh_plan_matmul(fh_call *call, const fh_matmul_args *args) {
  plan_product(call, args->self, args->mat2, args->out,
               fh_cube_math_may_round(args->cube_math_type));
}

void fh_plan_dot(fh_call *call, const fh_dot_args *args) {
  const fh_view *a = args->self, *b = args->tensor, out = fh_view_squeeze(args->out);
  // Nothing is used twice, so a matrix product's packing would be wasted.
  if (out.rank == 0 && fh_same_shape(a, b) && fh_dtype_in(out.dtype, FH_FLOATS) &&
      a->dtype == out.dtype && b->dtype == out.dtype) {
    return fh_emit_sum(call, &out, a, b, 1);
  }
  plan_product(call, a, b, args->out, false);
}
