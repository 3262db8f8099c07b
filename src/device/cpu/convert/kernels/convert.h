// Dense dtype conversions. Each storage type has one kernel to and one from its wide type (FLOAT,
// INT32 or INT64); device/cpu/convert/convert.c chains them to join any two dtypes.
#pragma once

#include <stddef.h>

#include "base/dtype.h"

// Neither pointer need be aligned. They may be equal if the two types have one size.
typedef void fh_convert_kernel(void *to, const void *from, size_t n);

enum {
  FH_STORAGE_CODES = ACL_FLOAT8_E4M3FN + 1,
  FH_WIDE_CODES = ACL_DOUBLE + 1,  // FLOAT, DOUBLE, INT32, INT64 and UINT64 lie below this
};

// Indexed by dtype. A null entry stands for a conversion that changes no bit.
typedef struct {
  fh_convert_kernel *widen[FH_STORAGE_CODES];
  fh_convert_kernel *narrow[FH_STORAGE_CODES];
  fh_convert_kernel *wide[FH_WIDE_CODES][FH_WIDE_CODES];  // [to][from]
  // To an INT32 that is zero exactly where the source is.
  fh_convert_kernel *test[FH_WIDE_CODES];
  // 64-bit integers to DOUBLE and DOUBLE to FLOAT, rounding to odd: the last bit records that
  // something was lost, so a later rounding to fewer bits gives what a single one would.
  fh_convert_kernel *round_to_odd[FH_WIDE_CODES];
} fh_convert_kernels;
