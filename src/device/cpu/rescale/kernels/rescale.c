#include "device/cpu/rescale/kernels/rescale.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/streamed.h"

enum { CENTRE, SCALE, SHIFT, WEIGHT, GAIN };

typedef struct {
  aclDataType type;
  bool has_grad, per_column;
} variant;

typedef struct {
  char *out;
  const char *x, *grad;
  const float *coefficients[FH_RESCALE_COEFFICIENTS];
  vf32 repeated[FH_RESCALE_COEFFICIENTS];
  bool streams;
} row;

FH_INLINE vf32 coefficient(variant is, const row *at, int which, int64_t i, int64_t n) {
  return is.per_column ? (vf32)lanes_load(ACL_FLOAT, at->coefficients[which], i, n)
                       : at->repeated[which];
}

FH_INLINE void rescale_vector(variant is, const row *at, int64_t i, int64_t n) {
  const vf32 deviation = (vf32)lanes_load(is.type, at->x, i, n) - coefficient(is, at, CENTRE, i, n);
  vf32 y = vf32_fma(deviation, coefficient(is, at, SCALE, i, n), coefficient(is, at, SHIFT, i, n));
  if (is.has_grad) {
    y = vf32_fma((vf32)lanes_load(is.type, at->grad, i, n), coefficient(is, at, WEIGHT, i, n), y);
    y *= coefficient(is, at, GAIN, i, n);
  }
  lanes_put(is.type, at->out, i, n, (lanes)y, at->streams);
}

FH_INLINE void rescale_as(variant is, fh_rescaling block) {
  for (int64_t r = 0; r < block.rows; r++) {
    row at = {fh_strip_at(block.out, r), fh_strip_at(block.x, r),
              is.has_grad ? fh_strip_at(block.grad, r) : NULL};
    at.streams = block.streams && can_stream_row(is.type, at.out, block.n);
    const int last = is.has_grad ? GAIN : SHIFT;
#pragma GCC unroll 5
    for (int which = CENTRE; which <= last; which++) {
      at.coefficients[which] = block.coefficients[which] + r * block.coefficient_pitch;
      at.repeated[which] = vf32_splat(*at.coefficients[which]);
    }
    int64_t i = 0;
    for (; i + VF32_LANES <= block.n; i += VF32_LANES) rescale_vector(is, &at, i, VF32_LANES);
    if (i < block.n) rescale_vector(is, &at, i, block.n - i);
  }
}

FH_INLINE void rescale_in(aclDataType type, const fh_rescaling *block) {
  if (block->grad.data) {
    block->per_column ? rescale_as((variant){type, true, true}, *block)
                      : rescale_as((variant){type, true, false}, *block);
  } else {
    block->per_column ? rescale_as((variant){type, false, true}, *block)
                      : rescale_as((variant){type, false, false}, *block);
  }
}

static void rescale(const fh_rescaling *block) {
  if (block->type == ACL_FLOAT) {
    rescale_in(ACL_FLOAT, block);
  } else if (block->type == ACL_FLOAT16) {
    rescale_in(ACL_FLOAT16, block);
  } else {
    rescale_in(ACL_BF16, block);
  }
}

const fh_rescale_kernels FH_TARGETED(fh_rescale_kernel_sets) = {rescale};
