// The products that tensor parallelism fuses with a collective. Partial products stay in FLOAT
// until the ranks have summed them, so the result is rounded once.
#include <inttypes.h>
#include <string.h>

#include "hccl/steps.h"
#include "ops/communication/matmul.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/gemm.h"

static bool expect_factors(fh_call *call, const fh_view *x1, const fh_view *x2,
                           const fh_view *bias) {
  if (x1->shape[x1->rank - 1] != x2->shape[0]) {
    return fh_refuse(call, "x1 has shape %s and x2 has shape %s; their inner sizes must be equal",
                     fh_shape_text(x1).text, fh_shape_text(x2).text);
  }
  return bias ? fh_expect_shape(call, bias, 1, &x2->shape[1]) : fh_call_ok(call);
}

static void emit_product(fh_call *call, const fh_view *a, const fh_view *b, const fh_view *bias,
                         const fh_view *out) {
  fh_emit_gemm(call, &(fh_gemm){out, a, b, bias, .alpha = 1, .beta = bias ? 1 : 0});
}

static fh_view emit_partial_product(fh_call *call, const fh_view *x1, const fh_view *x2,
                                    const fh_view *bias) {
  fh_view shaped = *x1;
  shaped.shape[x1->rank - 1] = x2->shape[1];
  const fh_view product = fh_add_temporary(call, ACL_FLOAT, shaped.rank, shaped.shape);
  if (fh_call_ok(call)) emit_product(call, x1, x2, bias, &product);
  return product;
}

static fh_group *bind_summing_group(fh_call *call, const char *group, const char *reduction) {
  if (strcmp(reduction, "sum") != 0) {
    fh_refuse(call, "reduceOp is \"%.40s\"; expected \"sum\"", reduction);
  }
  return fh_bind_group_named(call, "group", group);
}

void fh_plan_matmul_all_reduce_v2(fh_call *call, const fh_matmul_all_reduce_v2_args *args) {
  fh_group *group = bind_summing_group(call, args->group, args->reduce_op);
  if (!expect_factors(call, args->x1, args->x2, args->bias)) return;
  const fh_view product = emit_partial_product(call, args->x1, args->x2, args->bias);
  if (!fh_expect_shape(call, args->output, product.rank, product.shape)) return;
  if (args->x3 && fh_expect_shape(call, args->x3, product.rank, product.shape)) {
    fh_emit_add_to_product(call, &product, args->x3, &product);
  }
  const fh_terms terms = {fh_view_count(&product), args->output->dtype};
  fh_emit_all_reduce(call, group, terms, &product, 0, args->output);
}

void fh_plan_matmul_all_reduce(fh_call *call, const fh_matmul_all_reduce_args *args) {
  fh_plan_matmul_all_reduce_v2(call, &(fh_matmul_all_reduce_v2_args){.x1 = args->x1,
                                                                     .x2 = args->x2,
                                                                     .bias = args->bias,
                                                                     .group = args->group,
                                                                     .reduce_op = args->reduce_op,
                                                                     .output = args->output});
}

void fh_plan_matmul_reduce_scatter(fh_call *call, const fh_matmul_reduce_scatter_args *args) {
  fh_group *group = bind_summing_group(call, args->group, args->reduce_op);
  if (!expect_factors(call, args->x1, args->x2, args->bias)) return;
  if (args->x1->shape[0] % group->size != 0) {
    fh_refuse(call, "x1 has %" PRId64 " rows, which %d ranks cannot share equally",
              args->x1->shape[0], group->size);
    return;
  }
  const int64_t shape[] = {args->x1->shape[0] / group->size, args->x2->shape[1]};
  if (!fh_expect_shape(call, args->output, 2, shape)) return;
  const fh_view product = emit_partial_product(call, args->x1, args->x2, args->bias);
  const fh_terms terms = {fh_view_count(args->output), args->output->dtype};
  fh_emit_all_reduce(call, group, terms, &product, group->rank * terms.count, args->output);
}

void fh_plan_all_gather_matmul(fh_call *call, const fh_all_gather_matmul_args *args) {
  fh_group *group = fh_bind_group_named(call, "group", args->group);
  if (!expect_factors(call, args->x1, args->x2, args->bias)) return;
  const int64_t shape[] = {args->x1->shape[0] * group->size, args->x1->shape[1]};
  const fh_view *kept =
      args->gather_out && fh_view_count(args->gather_out) ? args->gather_out : NULL;
  if (!fh_expect_shape(call, args->output, 2, (int64_t[]){shape[0], args->x2->shape[1]}) ||
      (kept &&
       !(fh_expect_same_dtype(call, kept, args->x1) && fh_expect_shape(call, kept, 2, shape)))) {
    return;
  }
  const bool is_direct = kept && fh_view_is_dense(kept);
  const fh_view gathered = is_direct ? *kept : fh_add_temporary(call, args->x1->dtype, 2, shape);
  if (!fh_call_ok(call)) return;
  fh_emit_all_gather(call, group, args->x1, &gathered);
  if (kept && !is_direct) fh_emit_copy(call, kept, &gathered);
  emit_product(call, &gathered, args->x2, args->bias, args->output);
}
