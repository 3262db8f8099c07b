#include "device/cpu/softmax/kernels/backward.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/math.h"
#include "device/cpu/simd/streamed.h"

FH_INLINE void finish_vector(aclDataType type, bool logarithm, char *out, const char *grads,
                             const char *results, vf32 sum, int64_t i, int64_t n, bool streams) {
  const vf32 grad = (vf32)lanes_load(type, grads, i, n),
             result = (vf32)lanes_load(type, results, i, n);
  const vf32 slope = logarithm ? vf32_fma(vf32_exp(result), -sum, grad) : result * (grad - sum);
  lanes_put(type, out, i, n, (lanes)slope, streams);
}

FH_INLINE void finish_as(aclDataType type, bool logarithm, fh_terms terms, const fh_wide *sums,
                         fh_strips outs, bool may_stream) {
  for (int64_t row = 0; row < terms.rows; row++) {
    const char *grad = fh_strip_at(terms.x, row), *result = fh_strip_at(terms.y, row);
    char *out = fh_strip_at(outs, row);
    const vf32 sum = vf32_splat((float)sums[row].real);
    const bool streams = may_stream && can_stream_row(type, out, terms.n);
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + VF32_LANES <= terms.n; i += VF32_LANES) {
      // The next rows are fetched while these are written, so that memory never rests.
      prefetch_l2(grad + terms.rows * terms.x.pitch + i * stored_size(type));
      if (!logarithm) prefetch_l2(result + terms.rows * terms.y.pitch + i * stored_size(type));
      finish_vector(type, logarithm, out, grad, result, sum, i, VF32_LANES, streams);
    }
    if (i < terms.n) finish_vector(type, logarithm, out, grad, result, sum, i, terms.n - i, false);
  }
}

FH_INLINE void finish_in(aclDataType type, const fh_terms *terms, const fh_wide *sums,
                         fh_strips out, bool streams) {
  terms->fold == FH_FOLD_SUM ? finish_as(type, true, *terms, sums, out, streams)
                             : finish_as(type, false, *terms, sums, out, streams);
}

static void finish(const fh_terms *terms, const fh_wide *sums, fh_strips out, bool streams) {
  if (terms->type == ACL_FLOAT) {
    finish_in(ACL_FLOAT, terms, sums, out, streams);
  } else if (terms->type == ACL_FLOAT16) {
    finish_in(ACL_FLOAT16, terms, sums, out, streams);
  } else {
    finish_in(ACL_BF16, terms, sums, out, streams);
  }
}

const fh_softmax_backward_kernels FH_TARGETED(fh_softmax_backward_kernel_sets) = {finish};
