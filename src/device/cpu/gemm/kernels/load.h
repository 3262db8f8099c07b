// Loading any of a product's dtypes as FP32. With a constant dtype the choice compiles away.
#pragma once

#include "base/dtype.h"
#include "device/cpu/simd/simd.h"

SIMD_INLINE int64_t element_bytes(fh_dtype dtype) {
  return dtype == ACL_FLOAT ? 4 : fh_dtype_in(dtype, FH_HALVES) ? 2 : 1;
}

// The first `count` lanes, from 1 to VF32_LANES, and zero in the rest.
SIMD_INLINE vf32 load_widened(fh_dtype dtype, const char *from, int64_t count) {
  const bool whole = count == VF32_LANES;
  if (dtype == ACL_FLOAT) return whole ? vf32_load(from) : vf32_load_partial(from, count);
  if (fh_dtype_in(dtype, FH_HALVES)) {
    const vh16 halves = whole ? vh16_load(from) : vh16_load_partial(from, count);
    return dtype == ACL_BF16 ? vf32_from_bf16(halves) : vf32_from_f16(halves);
  }
  const vq8 bytes = whole ? vq8_load(from) : vq8_load_partial(from, count);
  if (dtype == ACL_INT8) return vf32_from_i8(bytes);
  return dtype == ACL_FLOAT8_E5M2 ? vf32_from_e5m2(bytes) : vf32_from_e4m3(bytes);
}
