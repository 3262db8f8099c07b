// Data types: their widths, names and kinds, sets of them, and PyTorch's promotion rule.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "acl/acl_base.h"

typedef aclDataType fh_dtype;

// One more than the largest value, for tables indexed by dtype.
enum { FH_DTYPE_LIMIT = ACL_FLOAT4_E1M2 + 1 };

// In promotion order.
typedef enum {
  FH_KIND_OTHER,
  FH_KIND_BOOL,
  FH_KIND_INTEGER,
  FH_KIND_FLOAT,
  FH_KIND_COMPLEX,
} fh_dtype_kind;

typedef struct {
  const char *name;
  uint8_t bits;  // 0 for a value that is no data type, and for STRING
  bool is_signed;
  fh_dtype_kind kind;
} fh_dtype_info;

extern const fh_dtype_info fh_dtype_table[FH_DTYPE_LIMIT];

static inline bool fh_dtype_is_valid(fh_dtype dtype) {
  return (unsigned)dtype < FH_DTYPE_LIMIT && fh_dtype_table[dtype].name;
}

// These take a valid dtype. Sub-byte types have size 0: address them in bits.
static inline int fh_dtype_bits(fh_dtype dtype) { return fh_dtype_table[dtype].bits; }
static inline int fh_dtype_size(fh_dtype dtype) { return fh_dtype_table[dtype].bits / 8; }
static inline fh_dtype_kind fh_kind_of(fh_dtype dtype) { return fh_dtype_table[dtype].kind; }
static inline bool fh_dtype_is_float(fh_dtype dtype) { return fh_kind_of(dtype) == FH_KIND_FLOAT; }
static inline bool fh_dtype_is_complex(fh_dtype dtype) {
  return fh_kind_of(dtype) == FH_KIND_COMPLEX;
}

// The dtype of a complex number's parts; any other is its own.
fh_dtype fh_part_type(fh_dtype dtype);

// "FLOAT16" and so on, for any value.
const char *fh_dtype_name(fh_dtype dtype);

// torch.promote_types; ACL_DT_UNDEFINED where PyTorch has no answer.
fh_dtype fh_promote(fh_dtype a, fh_dtype b);

// torch.can_cast: a result may be stored in its own kind of type, or in a later kind.
static inline bool fh_can_cast(fh_dtype from, fh_dtype to) {
  return fh_kind_of(from) <= fh_kind_of(to);
}

typedef uint64_t fh_dtype_set;

#define FH_DT(name) (UINT64_C(1) << ACL_##name)
#define FH_HALVES (FH_DT(FLOAT16) | FH_DT(BF16))
#define FH_FLOATS (FH_DT(FLOAT) | FH_HALVES)
#define FH_REALS (FH_FLOATS | FH_DT(DOUBLE))
#define FH_FP8S (FH_DT(FLOAT8_E4M3FN) | FH_DT(FLOAT8_E5M2))
#define FH_INDICES (FH_DT(INT32) | FH_DT(INT64))
#define FH_INTEGERS (FH_DT(INT8) | FH_DT(UINT8) | FH_DT(INT16) | FH_INDICES)
#define FH_NUMBERS (FH_REALS | FH_INTEGERS)
#define FH_NUMBERS_AND_BOOL (FH_NUMBERS | FH_DT(BOOL))
#define FH_COMPLEXES (FH_DT(COMPLEX32) | FH_DT(COMPLEX64) | FH_DT(COMPLEX128))

static inline bool fh_dtype_in(fh_dtype dtype, fh_dtype_set set) {
  return (unsigned)dtype < FH_DTYPE_LIMIT && (set >> dtype & 1);
}

// A short text returned by value, so that it can stand in a printf argument list.
typedef struct {
  char text[200];
} fh_text;

// "FLOAT, FLOAT16 or BF16".
fh_text fh_dtype_set_text(fh_dtype_set set);
