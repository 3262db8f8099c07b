#include "base/number.h"

#include <math.h>
#include <string.h>

#include "base/minifloat.h"

// Integers are widened and narrowed by copying their low bytes.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Foothill needs a little-endian host");

static const fh_minifloat *const minifloat_of[FH_DTYPE_LIMIT] = {
    [ACL_FLOAT16] = &fh_format_f16,
    [ACL_BF16] = &fh_format_bf16,
    [ACL_FLOAT8_E5M2] = &fh_format_e5m2,
    [ACL_FLOAT8_E4M3FN] = &fh_format_e4m3fn,
};

fh_number fh_number_from_real(double value) {
  const int64_t integer = isnan(value)      ? 0
                          : value >= 0x1p63 ? INT64_MAX
                          : value < -0x1p63 ? INT64_MIN
                                            : (int64_t)value;
  return (fh_number){ACL_DOUBLE, value, integer};
}

typedef union {
  uint64_t bits;
  float f32;
  double f64;
} raw_element;

static double decode_float(fh_dtype dtype, raw_element raw) {
  if (minifloat_of[dtype]) return fh_minifloat_decode(minifloat_of[dtype], raw.bits);
  return dtype == ACL_FLOAT ? raw.f32 : raw.f64;
}

fh_number fh_number_load(fh_dtype dtype, const void *element) {
  if (fh_dtype_is_complex(dtype)) {
    const fh_dtype part = fh_part_type(dtype);
    fh_number number = fh_number_load(part, element);
    number.imag = fh_number_load(part, (const char *)element + fh_dtype_size(part)).real;
    number.dtype = dtype;
    return number;
  }
  raw_element raw = {0};
  memcpy(&raw, element, fh_dtype_size(dtype));
  fh_number number;
  if (fh_dtype_is_float(dtype)) {
    number = fh_number_from_real(decode_float(dtype, raw));
  } else if (fh_dtype_table[dtype].is_signed) {
    const int unused_bits = 64 - fh_dtype_bits(dtype);
    number = fh_number_from_integer((int64_t)(raw.bits << unused_bits) >> unused_bits);
  } else {
    const uint64_t value = dtype == ACL_BOOL ? raw.bits != 0 : raw.bits;
    number = (fh_number){.real = (double)value, .integer = (int64_t)value};
  }
  number.dtype = dtype;
  return number;
}

void fh_number_store(fh_number number, fh_dtype dtype, void *element) {
  if (fh_dtype_is_complex(dtype)) {
    const fh_dtype part = fh_part_type(dtype);
    fh_number_store(number, part, element);
    fh_number_store(fh_number_from_real(number.imag), part, (char *)element + fh_dtype_size(part));
    return;
  }
  raw_element raw = {.bits = number.integer};
  if (minifloat_of[dtype]) {
    raw.bits = fh_minifloat_encode(minifloat_of[dtype], number.real);
  } else if (dtype == ACL_FLOAT) {
    raw.f32 = (float)number.real;
  } else if (dtype == ACL_DOUBLE) {
    raw.f64 = number.real;
  } else if (dtype == ACL_BOOL) {
    raw.bits = number.real != 0 || number.imag != 0;
  }
  memcpy(element, &raw, fh_dtype_size(dtype));
}

fh_number fh_number_as(fh_number number, fh_dtype dtype) {
  char element[FH_WIDEST_ELEMENT];
  fh_number_store(number, dtype, element);
  return fh_number_load(dtype, element);
}
