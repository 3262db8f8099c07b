// A product that has an exponent of its own, so that it cannot leave FP64's range on the way.
#pragma once

#include <float.h>
#include <math.h>

#include "base/arith.h"

// value * 2^exponent. The exponent stays 0 until the value alone will not do.
typedef struct {
  double value;
  int64_t exponent;
} fh_scaled;

FH_ANY_DEVICE fh_scaled fh_scaled_product(fh_scaled a, fh_scaled b) {
  fh_scaled product = {a.value * b.value, a.exponent + b.exponent};
  const double size = fabs(product.value);
  if (__builtin_expect(size >= DBL_MIN && size <= DBL_MAX, true)) return product;
  if (a.value == 0 || b.value == 0 || !(fabs(a.value) <= DBL_MAX && fabs(b.value) <= DBL_MAX)) {
    product.exponent = 0;
    return product;
  }
  int of_a, of_b;
  product.value = frexp(a.value, &of_a) * frexp(b.value, &of_b);
  product.exponent += of_a + of_b;
  return product;
}

FH_ANY_DEVICE double fh_scaled_value(fh_scaled x) {
  enum { REACH = 2100 };  // no value comes back into range from beyond this exponent
  if (__builtin_expect(x.exponent == 0, true)) return x.value;
  if (x.exponent < -REACH) return x.value * 0;
  return x.exponent > REACH ? x.value * (double)INFINITY : ldexp(x.value, (int)x.exponent);
}
