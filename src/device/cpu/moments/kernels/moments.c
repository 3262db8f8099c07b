#include "device/cpu/moments/kernels/moments.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

// Rows that pass through the registers together, each a stream to the prefetcher.
enum { STACK = 8 };

// VF32_LANES values in FP64.
typedef struct {
  vf64 half[2];
} wide;

// Of n elements, how many lie in this half.
FH_INLINE int64_t in_half(int64_t n, int half) {
  return fh_min(fh_max(n - half * VF64_LANES, 0), VF64_LANES);
}

FH_INLINE wide load_wide(aclDataType type, const void *p, int64_t i, int64_t n) {
  if (type == ACL_DOUBLE) {
    return (wide){{(vf64)lanes_load(type, p, i, in_half(n, 0)),
                   (vf64)lanes_load(type, p, i + VF64_LANES, in_half(n, 1))}};
  }
  typedef double twice __attribute__((vector_size(2 * VECTOR_BYTES)));
  const union {
    twice whole;
    wide halves;
  } x = {__builtin_convertvector((vf32)lanes_load(type, p, i, n), twice)};
  return x.halves;
}

typedef struct {
  wide sum, products;
} sums;

FH_INLINE sums absorb(aclDataType type, sums total, const void *x, const void *factor, int64_t i,
                      int64_t n, wide centre) {
  const wide values = load_wide(type, x, i, n);
  const wide factors = factor ? load_wide(type, factor, i, n) : values;
#pragma GCC unroll 2
  for (int h = 0; h < 2; h++) {
    const lanes difference = (lanes)(values.half[h] - centre.half[h]);
    const vf64 deviation = (vf64)lanes_first(ACL_DOUBLE, in_half(n, h), difference, (lanes){0});
    const vf64 by = factor ? factors.half[h] : deviation;
    total.sum.half[h] += by;
    total.products.half[h] = vf64_fma(by, deviation, total.products.half[h]);
  }
  return total;
}

FH_INLINE double sum_of(wide x) {
  vf64 sum = x.half[0] + x.half[1];
#pragma GCC unroll 3
  for (int count = VF64_LANES / 2; count > 0; count /= 2) {
#pragma GCC unroll 4
    for (int lane = 0; lane < count; lane++) sum[lane] += sum[lane + count];
  }
  return sum[0];
}

FH_INLINE const char *factor_at(bool has_factor, const fh_moment_terms *terms, int64_t row) {
  const char *factor = has_factor ? fh_strip_at(terms->factor, row) : NULL;
  if (has_factor && !factor) __builtin_unreachable();
  return factor;
}

FH_INLINE void along_as(aclDataType type, bool has_factor, fh_moment_terms terms,
                        fh_moment_totals totals) {
  for (int64_t row = 0; row < terms.rows; row++) {
    const char *x = fh_strip_at(terms.x, row), *factor = factor_at(has_factor, &terms, row);
    const vf64 centre = vf64_splat(totals.centres[row]);
    const wide centres = {{centre, centre}};
    sums total = {0};
    int64_t i = 0;
    for (; i + VF32_LANES <= terms.n; i += VF32_LANES) {
      total = absorb(type, total, x, factor, i, VF32_LANES, centres);
    }
    if (i < terms.n) total = absorb(type, total, x, factor, i, terms.n - i, centres);
    totals.sums[row] += sum_of(total.sum);
    totals.products[row] += sum_of(total.products);
  }
}

FH_INLINE void add_into(double *totals, int64_t i, int64_t n, wide x) {
  const wide before = load_wide(ACL_DOUBLE, totals, i, n);
#pragma GCC unroll 2
  for (int h = 0; h < 2; h++) {
    lanes_store(ACL_DOUBLE, totals, i + h * VF64_LANES, in_half(n, h),
                (lanes)(before.half[h] + x.half[h]));
  }
}

// A stack of rows from `top`: n columns from i.
FH_INLINE void fold_columns(aclDataType type, bool has_factor, const fh_moment_terms *terms,
                            fh_moment_totals totals, int64_t top, int64_t i, int64_t n) {
  const wide centres = load_wide(ACL_DOUBLE, totals.centres, i, n);
  sums total = {0};
  for (int64_t row = top; row < fh_min(top + STACK, terms->rows); row++) {
    // Narrow rows that adjoin are read in an order that the processor's prefetcher cannot follow.
    prefetch_l2(fh_strip_at(terms->x, row + 2 * STACK) + i * stored_size(type));
    if (has_factor)
      prefetch_l2(fh_strip_at(terms->factor, row + 2 * STACK) + i * stored_size(type));
    total = absorb(type, total, fh_strip_at(terms->x, row), factor_at(has_factor, terms, row), i, n,
                   centres);
  }
  add_into(totals.sums, i, n, total.sum);
  add_into(totals.products, i, n, total.products);
}

FH_INLINE void across_as(aclDataType type, bool has_factor, fh_moment_terms terms,
                         fh_moment_totals totals) {
  for (int64_t top = 0; top < terms.rows; top += STACK) {
    int64_t i = 0;
    for (; i + VF32_LANES <= terms.n; i += VF32_LANES) {
      fold_columns(type, has_factor, &terms, totals, top, i, VF32_LANES);
    }
    if (i < terms.n) fold_columns(type, has_factor, &terms, totals, top, i, terms.n - i);
  }
}

// These two turn the direction, the factor's presence and the type into constants.

FH_INLINE void fold_in(bool is_across, aclDataType type, const fh_moment_terms *terms,
                       fh_moment_totals totals) {
  if (terms->factor.data) {
    is_across ? across_as(type, true, *terms, totals) : along_as(type, true, *terms, totals);
  } else {
    is_across ? across_as(type, false, *terms, totals) : along_as(type, false, *terms, totals);
  }
}

FH_INLINE void fold(bool is_across, const fh_moment_terms *terms, fh_moment_totals totals) {
  if (terms->type == ACL_FLOAT) {
    fold_in(is_across, ACL_FLOAT, terms, totals);
  } else if (terms->type == ACL_FLOAT16) {
    fold_in(is_across, ACL_FLOAT16, terms, totals);
  } else if (terms->type == ACL_BF16) {
    fold_in(is_across, ACL_BF16, terms, totals);
  } else {
    fold_in(is_across, ACL_DOUBLE, terms, totals);
  }
}

static void along(const fh_moment_terms *terms, fh_moment_totals totals) {
  fold(false, terms, totals);
}
static void across(const fh_moment_terms *terms, fh_moment_totals totals) {
  fold(true, terms, totals);
}

const fh_moments_kernels FH_TARGETED(fh_moments_kernel_sets) = {along, across};
