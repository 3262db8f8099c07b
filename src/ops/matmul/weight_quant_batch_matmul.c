#include "base/arith.h"
#include "ops/matmul/matmul.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "prim/quant_gemm.h"

typedef fh_weight_quant_batch_matmul_v2_args arguments;

static bool check_sizes(fh_call *call, const arguments *args, int group_size) {
  if (args->x->shape[1] != args->weight->shape[0]) {
    return fh_refuse(call,
                     "x has shape %s and weight has shape %s; their inner sizes must be equal",
                     fh_shape_text(args->x).text, fh_shape_text(args->weight).text);
  }
  if (group_size < 0 || group_size % FH_QUANT_GROUP_STEP != 0) {
    return fh_refuse(call, "groupSize is %d; expected 0 or a positive multiple of %d", group_size,
                     FH_QUANT_GROUP_STEP);
  }
  return true;
}

// Without groups, one value may serve the whole tensor.
static bool expect_per_group(fh_call *call, const fh_view *view, const int64_t shape[2],
                             int group_size, fh_view *shaped) {
  if (group_size == 0 && fh_view_count(view) == 1) {
    return fh_expect_broadcast(call, view, 2, shape, shaped);
  }
  return fh_expect_shape_loosely(call, view, 2, shape, shaped);
}

void fh_plan_weight_quant_batch_matmul_v2(fh_call *call, const arguments *args) {
  const int group_size = args->group_size;
  if (!check_sizes(call, args, group_size)) return;
  const int64_t m = args->x->shape[0], k = args->x->shape[1], n = args->weight->shape[1];
  const int64_t scale_shape[] = {group_size ? fh_ceil_div(k, group_size) : 1, n};
  fh_view scale, offset, bias, y;
  expect_per_group(call, args->antiquant_scale, scale_shape, group_size, &scale);
  if (args->antiquant_offset)
    expect_per_group(call, args->antiquant_offset, scale_shape, group_size, &offset);
  if (args->bias) fh_expect_shape_loosely(call, args->bias, 1, &n, &bias);
  if (!fh_expect_shape_loosely(call, args->y, 2, (int64_t[]){m, n}, &y) || m == 0 || n == 0) return;

  if (k > 0) {
    const fh_operand operands[FH_QUANT_GEMM_OPERANDS] = {
        [FH_QUANT_GEMM_X] = fh_reads(args->x),
        [FH_QUANT_GEMM_WEIGHT] = fh_reads(args->weight),
        [FH_QUANT_GEMM_SCALE] = fh_reads(&scale),
        [FH_QUANT_GEMM_OFFSET] = fh_reads(args->antiquant_offset ? &offset : NULL),
        [FH_QUANT_GEMM_BIAS] = fh_reads(args->bias ? &bias : NULL),
        [FH_QUANT_GEMM_OUT] = fh_writes(&y),
    };
    const fh_quant_gemm_params params = {group_size ? group_size
                                                    : fh_round_up(k, FH_QUANT_GROUP_STEP)};
    fh_add_step(call, FH_PRIM_QUANT_GEMM, FH_QUANT_GEMM_OPERANDS, operands, &params, sizeof params);
  } else if (args->bias) {
    fh_emit_convert(call, &y, &bias);
  } else {
    fh_emit_zeros(call, &y);
  }
}
