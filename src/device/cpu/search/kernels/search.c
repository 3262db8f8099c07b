#include "device/cpu/search/kernels/search.h"

#include <string.h>

#include "acl/acl_base.h"
#include "base/arith.h"
#include "device/cpu/isa.h"

typedef union {
  float single;
  double real;
  int64_t integer;
} number;

FH_INLINE number number_at(aclDataType type, const char *numbers, int64_t i) {
  const int64_t size = type == ACL_FLOAT ? 4 : 8;
  number x;
  memcpy(&x, numbers + i * size, size);
  return x;
}

FH_INLINE bool is_nan(aclDataType type, number x) {
  return type == ACL_FLOAT ? __builtin_isnan(x.single)
                           : type == ACL_DOUBLE && __builtin_isnan(x.real);
}

FH_INLINE bool precedes(aclDataType type, bool inclusive, number a, number b) {
  if (type == ACL_FLOAT) return inclusive ? a.single <= b.single : a.single < b.single;
  if (type == ACL_DOUBLE) return inclusive ? a.real <= b.real : a.real < b.real;
  return inclusive ? a.integer <= b.integer : a.integer < b.integer;
}

// The searches advance in step and have no branches, so their loads overlap.
FH_INLINE void search_all(int64_t *restrict counts, fh_searches s, aclDataType type,
                          bool inclusive) {
  memset(counts, 0, s.value_count * sizeof *counts);
  for (int64_t left = s.length; left > 0; left /= 2) {
    const int64_t step = (left + 1) / 2;
#pragma GCC unroll 4
    for (int64_t i = 0; i < s.value_count; i++) {
      const number probe = number_at(type, s.sorted, counts[i] + step - 1);
      counts[i] += step & -(int64_t)precedes(type, inclusive, probe, number_at(type, s.values, i));
    }
  }
  for (int64_t i = 0; i < s.value_count; i++) {
    if (is_nan(type, number_at(type, s.values, i))) counts[i] = s.length;
  }
}

FH_INLINE void search(int64_t *counts, const fh_searches *s, aclDataType type) {
  s->inclusive ? search_all(counts, *s, type, true) : search_all(counts, *s, type, false);
}

static void search_f32(int64_t *counts, const fh_searches *s) { search(counts, s, ACL_FLOAT); }
static void search_f64(int64_t *counts, const fh_searches *s) { search(counts, s, ACL_DOUBLE); }
static void search_i64(int64_t *counts, const fh_searches *s) { search(counts, s, ACL_INT64); }

const fh_search_kernel_table FH_TARGETED(fh_search_kernels) = {search_f32, search_f64, search_i64};
