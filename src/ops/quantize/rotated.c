#include <inttypes.h>
#include <math.h>

#include "ops/quantize/microscaling.h"
#include "ops/quantize/rotated.ops.h"
#include "ops/quantize/scales.h"
#include "ops/quantize/scales.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/gemm.h"
#include "plan/reduce.h"

// Floating formats have MX scales.
static bool expect_scale_dtype(fh_call *call, const fh_view *scale, const fh_view *y) {
  return fh_expect_dtype(call, scale,
                         fh_dtype_in(y->dtype, FH_INTEGERS) ? ACL_FLOAT : ACL_FLOAT8_E8M0);
}

static fh_view emit_rotated(fh_call *call, const fh_view *x, const fh_view *rotation) {
  const fh_view rotated = fh_add_floats_like(call, x);
  const int64_t length = x->shape[x->rank - 1], size = rotation->shape[rotation->rank - 1];
  if (size == 0 || length % size != 0) {
    fh_refuse(call, "rotation has shape %s; expected a size that divides %" PRId64,
              fh_shape_text(rotation).text, length);
    return rotated;
  }
  const bool has_many = rotation->rank == 3;
  const int64_t blocks = has_many ? length / size : 1, wanted[] = {blocks, size, size};
  if (!fh_expect_shape(call, rotation, rotation->rank, wanted + !has_many) ||
      fh_view_count(x) == 0) {
    return rotated;
  }
  const int64_t shape[] = {fh_view_count(x) / (blocks * size), blocks, size};
  const fh_view rows = fh_emit_reshaped(call, x, 3, shape);
  const fh_view results = fh_emit_reshaped(call, &rotated, 3, shape);
  const fh_view a = fh_view_transpose(&rows, 0, 1), out = fh_view_transpose(&results, 0, 1);
  fh_emit_gemm(call, &(fh_gemm){&out, &a, rotation, .alpha = 1});
  return rotated;
}

void fh_plan_rotate_quant(fh_call *call, const fh_rotate_quant_args *args) {
  const int last = args->x->rank - 1;
  if (args->axis != -1) fh_expect_range(call, "axis, unless it is -1,", args->axis, last, last);
  if (!expect_scale_dtype(call, args->scale, args->y)) return;
  const fh_view x = emit_rotated(call, args->x, args->rotation);
  if (args->scale->dtype == ACL_FLOAT8_E8M0) {
    return fh_emit_microscaled(call, &x,
                               (fh_mx_tensor){args->y, args->y->dtype, args->round_mode,
                                              args->scale, last, FH_MX_BLOCK, args->scale_alg});
  }
  fh_quantised q;
  if (fh_expect_range(call, "scaleAlg, for an integer y,", args->scale_alg, 0, 0) &&
      fh_expect_quantised(call, args->y, &x, args->round_mode, &q)) {
    fh_emit_per_token(call, &q, &x, args->scale);
  }
}

void fh_plan_flat_quant_v2(fh_call *call, const fh_flat_quant_v2_args *args) {
  const int64_t *shape = args->x->shape;
  const bool is_microscaled = args->out->dtype != ACL_INT32;
  if (is_microscaled ? args->clip_ratio != 1 : !(args->clip_ratio > 0 && args->clip_ratio <= 1)) {
    fh_refuse(call, "clipRatio is %g; expected 1 or, for INT4, less but above 0", args->clip_ratio);
  }
  if (!expect_scale_dtype(call, args->quant_scale, args->out) ||
      !fh_expect_shape(call, args->kronecker_p1, 2, (int64_t[]){shape[1], shape[1]}) ||
      !fh_expect_shape(call, args->kronecker_p2, 2, (int64_t[]){shape[2], shape[2]})) {
    return;
  }
  const fh_view half = fh_add_floats_like(call, args->x), x = fh_add_floats_like(call, args->x);
  fh_emit_gemm(call, &(fh_gemm){&half, args->x, args->kronecker_p2, .alpha = 1});
  fh_emit_gemm(call, &(fh_gemm){&x, args->kronecker_p1, &half, .alpha = 1});
  if (is_microscaled) {
    const fh_view rows = fh_emit_reshaped(call, &x, 2, (int64_t[]){shape[0], shape[1] * shape[2]});
    return fh_emit_microscaled(
        call, &rows,
        (fh_mx_tensor){args->out, args->out->dtype, FH_RINT, args->quant_scale, 1, FH_MX_BLOCK});
  }
  fh_quantised q;
  if (!fh_expect_quantised(call, args->out, &x, FH_RINT, &q) ||
      !fh_expect_shape(call, args->quant_scale, 1, shape)) {
    return;
  }
  const fh_per_row matrix = fh_add_per_row(call, ACL_FLOAT, &x, 1);
  fh_emit_largest(call, &matrix.values, &x);
  fh_emit_symmetric_scale(call, &matrix.values, q.format.highest * args->clip_ratio, INFINITY,
                          false, args->quant_scale, &matrix.values);
  fh_emit_quantised(call, &q, &x, (fh_affine){&matrix.column, NULL, true});
}
