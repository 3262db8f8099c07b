// Every INT8 is a BF16, and FP32 sums a thousand of their products exactly.
#include "prim/int_gemm.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/gemm.h"
#include "plan/lower/lower.h"
#include "plan/lower/products.ops.h"

enum { EXACT_TERMS = 1024 };

// What repeats is converted once.
static fh_view emit_widened(fh_call *call, const fh_view *view, int axis, int64_t first) {
  fh_view part =
      fh_view_slice(view, axis, first, fh_min(view->shape[axis] - first, EXACT_TERMS), 1);
  for (int batch = 0; batch < part.rank - 2; batch++) {
    if (part.stride[batch] == 0) part.shape[batch] = 1;
  }
  return fh_emit_as(call, &part, ACL_BF16);
}

void fh_lower_int_gemm(fh_call *call, const fh_step *step) {
  const fh_gemm_params *params = step->params;
  const fh_view *out = fh_view_of(step, FH_GEMM_OUT), *a = fh_view_of(step, FH_GEMM_A);
  const fh_view *addend = fh_optional_view(step, FH_GEMM_ADDEND);
  const fh_view *total = addend && addend->dtype == ACL_INT32 ? addend : NULL;
  if (total) addend = NULL;
  const fh_view part = fh_add_temporary(call, ACL_FLOAT, out->rank, out->shape);
  const fh_view sums = fh_add_temporary(call, ACL_INT32, out->rank, out->shape);
  for (int64_t k = 0; k < a->shape[a->rank - 1] && fh_call_ok(call); k += EXACT_TERMS) {
    const fh_view left = emit_widened(call, a, a->rank - 1, k);
    const fh_view right = emit_widened(call, fh_view_of(step, FH_GEMM_B), a->rank - 2, k);
    fh_emit_gemm(call, &(fh_gemm){&part, &left, &right, .alpha = 1});
    fh_emit_add_exact_sums(call, &part, total, &sums);
    total = &sums;
  }
  if (out->dtype == ACL_INT32) return fh_emit_convert(call, out, &sums);
  fh_emit_scale_sums(call, &sums, fh_optional_view(step, FH_GEMM_ROW_SCALE),
                     fh_optional_view(step, FH_GEMM_COLUMN_SCALE), addend, params->alpha,
                     params->beta, out);
}
