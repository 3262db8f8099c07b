#include "base/dtype.h"

#include <stdio.h>

const fh_dtype_info fh_dtype_table[FH_DTYPE_LIMIT] = {
    [ACL_BOOL] = {"BOOL", 8, false, FH_KIND_BOOL},
    [ACL_INT8] = {"INT8", 8, true, FH_KIND_INTEGER},
    [ACL_INT16] = {"INT16", 16, true, FH_KIND_INTEGER},
    [ACL_INT32] = {"INT32", 32, true, FH_KIND_INTEGER},
    [ACL_INT64] = {"INT64", 64, true, FH_KIND_INTEGER},
    [ACL_UINT8] = {"UINT8", 8, false, FH_KIND_INTEGER},
    [ACL_UINT16] = {"UINT16", 16, false, FH_KIND_INTEGER},
    [ACL_UINT32] = {"UINT32", 32, false, FH_KIND_INTEGER},
    [ACL_UINT64] = {"UINT64", 64, false, FH_KIND_INTEGER},
    [ACL_FLOAT8_E4M3FN] = {"FLOAT8_E4M3FN", 8, true, FH_KIND_FLOAT},
    [ACL_FLOAT8_E5M2] = {"FLOAT8_E5M2", 8, true, FH_KIND_FLOAT},
    [ACL_FLOAT16] = {"FLOAT16", 16, true, FH_KIND_FLOAT},
    [ACL_BF16] = {"BF16", 16, true, FH_KIND_FLOAT},
    [ACL_FLOAT] = {"FLOAT", 32, true, FH_KIND_FLOAT},
    [ACL_DOUBLE] = {"DOUBLE", 64, true, FH_KIND_FLOAT},
    [ACL_UINT1] = {"UINT1", 1, false, FH_KIND_OTHER},
    [ACL_INT4] = {"INT4", 4, true, FH_KIND_OTHER},
    [ACL_FLOAT4_E2M1] = {"FLOAT4_E2M1", 4, true, FH_KIND_OTHER},
    [ACL_FLOAT4_E1M2] = {"FLOAT4_E1M2", 4, true, FH_KIND_OTHER},
    [ACL_FLOAT6_E3M2] = {"FLOAT6_E3M2", 6, true, FH_KIND_OTHER},
    [ACL_FLOAT6_E2M3] = {"FLOAT6_E2M3", 6, true, FH_KIND_OTHER},
    [ACL_FLOAT8_E8M0] = {"FLOAT8_E8M0", 8, false, FH_KIND_OTHER},
    [ACL_HIFLOAT8] = {"HIFLOAT8", 8, true, FH_KIND_OTHER},
    [ACL_COMPLEX32] = {"COMPLEX32", 32, true, FH_KIND_COMPLEX},
    [ACL_COMPLEX64] = {"COMPLEX64", 64, true, FH_KIND_COMPLEX},
    [ACL_COMPLEX128] = {"COMPLEX128", 128, true, FH_KIND_COMPLEX},
    [ACL_STRING] = {"STRING", 0, false, FH_KIND_OTHER},
};

const char *fh_dtype_name(fh_dtype dtype) {
  return fh_dtype_is_valid(dtype) ? fh_dtype_table[dtype].name : "UNDEFINED";
}

fh_dtype fh_part_type(fh_dtype dtype) {
  if (!fh_dtype_is_complex(dtype)) return dtype;
  return dtype == ACL_COMPLEX128 ? ACL_DOUBLE : dtype == ACL_COMPLEX64 ? ACL_FLOAT : ACL_FLOAT16;
}

static fh_dtype complex_of(fh_dtype part) {
  if (part == ACL_DT_UNDEFINED) return part;
  return part == ACL_DOUBLE ? ACL_COMPLEX128 : part == ACL_FLOAT16 ? ACL_COMPLEX32 : ACL_COMPLEX64;
}

fh_dtype fh_promote(fh_dtype a, fh_dtype b) {
  if (a == b) return a;
  if (!fh_dtype_is_valid(a) || !fh_dtype_is_valid(b)) return ACL_DT_UNDEFINED;
  const fh_dtype_set pair = UINT64_C(1) << a | UINT64_C(1) << b;
  if (pair & FH_COMPLEXES) return complex_of(fh_promote(fh_part_type(a), fh_part_type(b)));
  const fh_dtype_set wide_unsigned = FH_DT(UINT16) | FH_DT(UINT32) | FH_DT(UINT64);
  const fh_dtype_set promotable = FH_NUMBERS_AND_BOOL | (pair & FH_REALS ? wide_unsigned : 0);
  if (pair & ~promotable) return ACL_DT_UNDEFINED;

  if (fh_kind_of(a) != fh_kind_of(b)) return fh_kind_of(a) > fh_kind_of(b) ? a : b;
  if (fh_dtype_bits(a) != fh_dtype_bits(b)) return fh_dtype_bits(a) > fh_dtype_bits(b) ? a : b;
  // FLOAT16 with BF16, or INT8 with UINT8: neither holds the other.
  return fh_dtype_is_float(a) ? ACL_FLOAT : ACL_INT16;
}

fh_text fh_dtype_set_text(fh_dtype_set set) {
  fh_text out = {""};
  size_t used = 0;
  for (; set && used < sizeof out.text; set &= set - 1) {
    const bool is_last = (set & (set - 1)) == 0;
    const char *separator = used == 0 ? "" : is_last ? " or " : ", ";
    used += snprintf(out.text + used, sizeof out.text - used, "%s%s", separator,
                     fh_dtype_name((fh_dtype)__builtin_ctzll(set)));
  }
  return out;
}
