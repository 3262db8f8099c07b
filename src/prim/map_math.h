// What rows of map_functions.table need beyond the C library.
#pragma once

#include <stdint.h>

#include "base/arith.h"

// By repeated squaring. Only 1 and -1 have a negative power that does not truncate to zero.
FH_ANY_DEVICE int64_t fh_integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
  uint64_t result = 1;
  for (uint64_t square = base; exponent != 0; exponent >>= 1, square *= square) {
    if (exponent & 1) result *= square;
  }
  return (int64_t)result;
}
