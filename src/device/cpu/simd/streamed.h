// The stores of simd/lanes.h, for rows that may bypass the caches.
#pragma once

#include "device/cpu/simd/lanes.h"

// A line that is only partly streamed costs more than one that is cached.
SIMD_INLINE bool can_stream_row(aclDataType type, const void *row, int64_t n) {
  return ((uintptr_t)row | (uintptr_t)(n * stored_size(type))) % 64 == 0;
}

SIMD_INLINE void lanes_put(aclDataType type, void *p, int64_t i, int64_t n, lanes x, bool streams) {
  if (!is_whole(type, n) || !streams) return lanes_store(type, p, i, n, x);
  char *at = (char *)p + i * stored_size(type);
  if (!is_half(type)) return vf32_stream(at, (vf32)x);
  vh16_stream(at, type == ACL_BF16 ? vf32_to_bf16((vf32)x) : vf32_to_f16((vf32)x));
}
