// Strips of elements, converted between any two real dtypes of whole bytes, with any strides.
// prim/map.h gives the rules of rounding and range.
#pragma once

#include <stdint.h>

#include "device/cpu/convert/kernels/convert.h"

// The kernels that lead from one dtype to another: none between equal types, and one between a
// storage type and FLOAT. Find it once, outside the loop.
typedef struct {
  fh_convert_kernel *hops[4];
  int count;
  uint8_t to_size, from_size;
} fh_conversion;

fh_conversion fh_cpu_conversion(fh_dtype to, fh_dtype from);

// Converts n elements. Strides count elements, and may be negative or, for `from`, zero. Nothing
// need be aligned. The two strips are disjoint or occupy exactly the same bytes.
void fh_cpu_convert(const fh_conversion *conversion, void *to, int64_t to_stride, const void *from,
                    int64_t from_stride, int64_t n);

// From a strided strip into a dense one, typically an L1 buffer of a compute type.
static inline void fh_cpu_widen(const fh_conversion *conversion, void *to, const void *from,
                                int64_t stride, int64_t n) {
  fh_cpu_convert(conversion, to, 1, from, stride, n);
}

// From a dense strip into a strided one.
static inline void fh_cpu_narrow(const fh_conversion *conversion, void *to, int64_t stride,
                                 const void *from, int64_t n) {
  fh_cpu_convert(conversion, to, stride, from, 1, n);
}
