#include <inttypes.h>
#include <string.h>

#include "ops/matmul/matmul.ops.h"
#include "plan/expect.h"
#include "plan/gemm.h"

// The only sizes that torch_npu documents for the chip.
enum { DOCUMENTED_K = 512, DOCUMENTED_N = 128 };

typedef fh_transpose_quant_batch_mat_mul_args arguments;

static void check_permutation(fh_call *call, const char *name, fh_ints given,
                              const int64_t wanted[3]) {
  if (given.count != 3) {
    fh_refuse(call, "%s has %" PRId64 " values; expected %s", name, given.count,
              fh_dims_text(3, wanted).text);
  } else if (memcmp(given.values, wanted, 3 * sizeof *wanted) != 0) {
    fh_refuse(call, "%s is %s; expected %s", name, fh_dims_text(3, given.values).text,
              fh_dims_text(3, wanted).text);
  }
}

static bool check_tensors(fh_call *call, const arguments *args) {
  const int32_t dtype = args->dtype;
  const int64_t m = args->x1->shape[0], batch = args->x1->shape[1], k = args->x1->shape[2];
  const int64_t n = args->x2->shape[2];
  if (dtype != (int32_t)args->out->dtype) {
    return fh_refuse(call, "dtype is %d; expected %d, since out has dtype %s", dtype,
                     args->out->dtype, fh_dtype_name(args->out->dtype));
  }
  fh_expect_shape(call, args->x2, 3, (int64_t[]){batch, k, n});
  fh_expect_shape(call, args->x1_scale, 1, &m);
  fh_expect_shape(call, args->x2_scale, 1, &n);
  if (!fh_expect_shape(call, args->out, 3, (int64_t[]){m, batch, n})) return false;
  if (k != DOCUMENTED_K || n != DOCUMENTED_N) {
    fh_remark(call, FH_REMARK_CHIP_DOUBTFUL,
              "K is %" PRId64 " and N is %" PRId64 "; torch_npu documents only %d and %d", k, n,
              DOCUMENTED_K, DOCUMENTED_N);
  }
  return true;
}

void fh_plan_transpose_quant_batch_mat_mul(fh_call *call, const arguments *args) {
  static const int64_t batch_first[] = {0, 1, 2}, batch_second[] = {1, 0, 2};
  check_permutation(call, "permX1", args->perm_x1, batch_second);
  check_permutation(call, "permX2", args->perm_x2, batch_first);
  check_permutation(call, "permY", args->perm_y, batch_second);
  if (!check_tensors(call, args)) return;
  const fh_view a = fh_view_transpose(args->x1, 0, 1), out = fh_view_transpose(args->out, 0, 1);
  const fh_view row_scale = fh_view_insert_axis(args->x1_scale, 1, 1);
  fh_emit_gemm(call, &(fh_gemm){.out = &out,
                                .a = &a,
                                .b = args->x2,
                                .row_scale = &row_scale,
                                .column_scale = args->x2_scale,
                                .alpha = 1});
}
