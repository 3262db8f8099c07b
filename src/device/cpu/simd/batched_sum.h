// Sums across the lanes of many vectors at once, for a fraction of what each costs alone.
#pragma once

#include "device/cpu/simd/pairs.h"

// Lane i is the sum of the lanes of rows[i], added in the same order for every i. Spoils `rows`.
SIMD_INLINE vf32 vf32_sum_each(vf32 rows[VF32_LANES]) {
#pragma GCC unroll 4
  for (int count = VF32_LANES / 2; count > 0; count /= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
      rows[i] = vf32_evens(rows[2 * i], rows[2 * i + 1]) + vf32_odds(rows[2 * i], rows[2 * i + 1]);
    }
  }
  return rows[0];
}
