// cubeMathType: how much precision a caller lets the matrix unit give up.
#pragma once

#include "plan/call.h"

enum {
  FH_CUBE_KEEP_DTYPE,
  FH_CUBE_ALLOW_FP32_DOWN_PRECISION,
  FH_CUBE_USE_FP16,
  FH_CUBE_USE_HF32,
  FH_CUBE_LAST,  // torch_npu can pass it; it acts as FH_CUBE_KEEP_DTYPE
};

static inline bool fh_cube_math_may_round(int cube_math_type) {
  return cube_math_type != FH_CUBE_KEEP_DTYPE && cube_math_type != FH_CUBE_LAST;
}

// Each checks the argument against the inputs bound so far. Under a named chip, it sets what the
// factors of the call's products and convolutions lose.
int8_t fh_bind_product_math(fh_call *call, const char *name, int8_t type);
int8_t fh_bind_convolution_math(fh_call *call, const char *name, int8_t type);

// Replaces a factor by a copy that has lost what the call's factors lose, if they lose anything.
// The gemm primitive needs no copy, as it rounds while it packs.
void fh_round_factor(fh_call *call, fh_view *factor);
