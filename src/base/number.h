// A scalar of any dtype, held without loss.
#pragma once

#include "base/dtype.h"

// Every field is always set: `real` rounds a large integer, and `integer` truncates a fraction
// (saturating, with NaN as 0).
typedef struct {
  fh_dtype dtype;
  double real;
  int64_t integer;
  double imag;
} fh_number;

#define FH_SCALAR_DTYPES \
  (FH_NUMBERS_AND_BOOL | FH_FP8S | FH_DT(UINT16) | FH_DT(UINT32) | FH_DT(UINT64) | FH_COMPLEXES)

enum { FH_WIDEST_ELEMENT = 16 };

fh_number fh_number_from_real(double value);

static inline fh_number fh_number_from_integer(int64_t value) {
  return (fh_number){ACL_INT64, (double)value, value};
}

// Reads or writes one element of a dtype in FH_SCALAR_DTYPES, at any alignment. Storing rounds a
// float once, and wraps an integer; a real dtype takes the real part.
fh_number fh_number_load(fh_dtype dtype, const void *element);
void fh_number_store(fh_number number, fh_dtype dtype, void *element);

// What is left of a number once it has been stored as `dtype`.
fh_number fh_number_as(fh_number number, fh_dtype dtype);
