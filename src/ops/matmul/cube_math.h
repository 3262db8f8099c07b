// cubeMathType: how much precision a caller lets the matrix unit give up.
#pragma once

#include <stdbool.h>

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
