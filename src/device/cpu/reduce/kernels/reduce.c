#include "device/cpu/reduce/kernels/reduce.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"
#include "device/cpu/simd/widening.h"

enum {
  CHAINS = 4,        // independent accumulators, to hide the latency of an addition
  CHAIN_TERMS = 16,  // what each takes before it starts afresh, which bounds its rounding error
  STACK = 8,  // rows that pass through the registers together, each a stream to the prefetcher
};

FH_INLINE bool is_extreme(fh_fold fold) { return fold == FH_FOLD_MAX || fold == FH_FOLD_MIN; }

// Reverses the order of values, and is its own inverse: a minimum is the maximum in this mirror.
FH_INLINE lanes mirrored(aclDataType type, fh_fold fold, lanes x) {
  if (fold != FH_FOLD_MIN) return x;
  return type == ACL_INT64 ? ~x : x ^ lanes_splat(type, -0.0);
}

FH_INLINE lanes identity(aclDataType type, fh_fold fold) {
  if (fold == FH_FOLD_PRODUCT) return type == ACL_INT64 ? (lanes){0} + 1 : lanes_splat(type, 1);
  return is_extreme(fold) ? mirrored(type, fold, lanes_lowest(type)) : (lanes){0};
}

FH_INLINE lanes merge(aclDataType type, fh_fold fold, lanes a, lanes b) {
  if (fold == FH_FOLD_PRODUCT) return type == ACL_INT64 ? a * b : lanes_mul(type, a, b);
  if (!is_extreme(fold)) return lanes_add(type, a, b);
  if (fold == FH_FOLD_MIN && is_single(type)) return (lanes)vf32_minimum((vf32)a, (vf32)b);
  return mirrored(type, fold,
                  lanes_maximum(type, mirrored(type, fold, a), mirrored(type, fold, b)));
}

FH_INLINE lanes absorb(aclDataType type, fh_fold fold, lanes total, const void *x, const void *y,
                       int64_t i, int64_t n) {
  const lanes next = lanes_load(type, x, i, n);
  if (fold == FH_FOLD_DOT) return lanes_fma(type, next, lanes_load(type, y, i, n), total);
  if (fold == FH_FOLD_WEIGHTED) return lanes_fma(type, next, lanes_broadcast(type, y, 0), total);
  if (fold == FH_FOLD_DISTANCE || fold == FH_FOLD_DISTANCE_FROM_POINT) {
    const lanes gap = lanes_sub(
        type, next,
        fold == FH_FOLD_DISTANCE ? lanes_load(type, y, i, n) : lanes_broadcast(type, y, 0));
    return lanes_fma(type, gap, gap, total);
  }
  if (fold == FH_FOLD_SUM) return lanes_add(type, total, next);
  return merge(type, fold, total, lanes_first(type, n, next, identity(type, fold)));
}

FH_INLINE fh_wide fold_lanes(aclDataType type, fh_fold fold, lanes x) {
  if (is_single(type) && is_extreme(fold)) {
    const double largest = lanes_largest(type, mirrored(type, fold, x));
    return (fh_wide){.real = fold == FH_FOLD_MIN ? -largest : largest};
  }
  if (is_single(type)) return (fh_wide){.real = lanes_sum(type, x)};
  lanes total = x;
#pragma GCC unroll 8
  for (int lane = 1; lane < VF64_LANES; lane++) {
    total = merge(type, fold, total, (lanes){0} + x[lane]);
  }
  return (fh_wide){.integer = (int64_t)total[0]};
}

FH_INLINE fh_wide fold_row(aclDataType type, fh_fold fold, const void *x, const void *y,
                           int64_t n) {
  const int64_t width = lane_count(type);
  lanes total = identity(type, fold);
  int64_t i = 0;
  while (i + CHAINS * width <= n) {
    const int64_t end = fh_min(i + CHAIN_TERMS * CHAINS * width, n);
    const lanes none = identity(type, fold);
    lanes chains[CHAINS] = {none, none, none, none};
    for (; i + CHAINS * width <= end; i += CHAINS * width) {
#pragma GCC unroll 4
      for (int c = 0; c < CHAINS; c++) {
        chains[c] = absorb(type, fold, chains[c], x, y, i + c * width, width);
      }
    }
    const lanes low = merge(type, fold, chains[0], chains[1]);
    const lanes high = merge(type, fold, chains[2], chains[3]);
    total = merge(type, fold, total, merge(type, fold, low, high));
  }
  for (; i + width <= n; i += width) total = absorb(type, fold, total, x, y, i, width);
  if (i < n) total = absorb(type, fold, total, x, y, i, n - i);
  return fold_lanes(type, fold, total);
}

FH_INLINE void along_as(aclDataType type, fh_fold fold, fh_terms terms, fh_wide *totals) {
  for (int64_t row = 0; row < terms.rows; row++) {
    totals[row] =
        fold_row(type, fold, fh_strip_at(terms.x, row), fh_strip_at(terms.y, row), terms.n);
  }
}

// A stack of rows from `first`: `vectors` vectors of n lanes, from column i.
FH_INLINE void fold_columns(aclDataType type, fh_fold fold, fh_terms terms, void *totals,
                            bool resumes, int64_t first, int64_t i, int vectors, int64_t n) {
  const lanes none = identity(type, fold);
  lanes chains[CHAINS] = {none, none, none, none};
  for (int64_t row = first; row < fh_min(first + STACK, terms.rows); row++) {
    const void *x = fh_strip_at(terms.x, row), *y = fh_strip_at(terms.y, row);
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) chains[v] = absorb(type, fold, chains[v], x, y, i + v * n, n);
  }
#pragma GCC unroll 4
  for (int v = 0; v < vectors; v++) {
    const lanes before = resumes ? lanes_load(lane_type(type), totals, i + v * n, n) : none;
    lanes_store(lane_type(type), totals, i + v * n, n, merge(type, fold, before, chains[v]));
  }
}

FH_INLINE void across_as(aclDataType type, fh_fold fold, fh_terms terms, void *totals,
                         bool resumes) {
  const int64_t width = lane_count(type), n = terms.n;
  for (int64_t first = 0; first < terms.rows; first += STACK, resumes = true) {
    int64_t i = 0;
    for (; i + CHAINS * width <= n; i += CHAINS * width) {
      fold_columns(type, fold, terms, totals, resumes, first, i, CHAINS, width);
    }
    for (; i + width <= n; i += width)
      fold_columns(type, fold, terms, totals, resumes, first, i, 1, width);
    if (i < n) fold_columns(type, fold, terms, totals, resumes, first, i, 1, n - i);
  }
}

// These three turn the direction, the fold and the type into constants.

typedef enum { ALONG, ACROSS } direction;

FH_INLINE void fold_as(direction way, aclDataType type, fh_fold fold, const fh_terms *terms,
                       void *totals, bool resumes) {
  way == ALONG ? along_as(type, fold, *terms, totals)
               : across_as(type, fold, *terms, totals, resumes);
}

FH_INLINE void fold_in(direction way, aclDataType type, const fh_terms *terms, void *totals,
                       bool resumes) {
  if (terms->fold == FH_FOLD_MAX) {
    fold_as(way, type, FH_FOLD_MAX, terms, totals, resumes);
  } else if (terms->fold == FH_FOLD_MIN) {
    fold_as(way, type, FH_FOLD_MIN, terms, totals, resumes);
  } else if (terms->fold == FH_FOLD_PRODUCT && !is_single(type)) {
    fold_as(way, type, FH_FOLD_PRODUCT, terms, totals, resumes);
  } else if (terms->fold == FH_FOLD_DOT && type != ACL_INT64) {
    fold_as(way, type, FH_FOLD_DOT, terms, totals, resumes);
  } else if (terms->fold == FH_FOLD_WEIGHTED && type != ACL_INT64 && way == ACROSS) {
    fold_as(way, type, FH_FOLD_WEIGHTED, terms, totals, resumes);
  } else if (terms->fold == FH_FOLD_DISTANCE && type != ACL_INT64) {
    fold_as(way, type, FH_FOLD_DISTANCE, terms, totals, resumes);
  } else if (terms->fold == FH_FOLD_DISTANCE_FROM_POINT && type != ACL_INT64 && way == ACROSS) {
    fold_as(way, type, FH_FOLD_DISTANCE_FROM_POINT, terms, totals, resumes);
  } else {
    fold_as(way, type, FH_FOLD_SUM, terms, totals, resumes);
  }
}

FH_INLINE void fold_terms(direction way, const fh_terms *terms, void *totals, bool resumes) {
  if (terms->type == ACL_FLOAT) {
    fold_in(way, ACL_FLOAT, terms, totals, resumes);
  } else if (terms->type == ACL_FLOAT16) {
    fold_in(way, ACL_FLOAT16, terms, totals, resumes);
  } else if (terms->type == ACL_BF16) {
    fold_in(way, ACL_BF16, terms, totals, resumes);
  } else if (terms->type == ACL_DOUBLE) {
    fold_in(way, ACL_DOUBLE, terms, totals, resumes);
  } else {
    fold_in(way, ACL_INT64, terms, totals, resumes);
  }
}

// FP64 keeps a product within range, and widening in registers saves a pass.
static fh_wide multiply_floats(const char *x, int64_t n) {
  const lanes one = identity(ACL_DOUBLE, FH_FOLD_PRODUCT);
  vf64 chains[CHAINS] = {(vf64)one, (vf64)one, (vf64)one, (vf64)one};
  int64_t i = 0;
  for (; i + CHAINS * VF64_LANES <= n; i += CHAINS * VF64_LANES) {
#pragma GCC unroll 4
    for (int c = 0; c < CHAINS; c++) {
      chains[c] *= vf64_load_f32(x + (i + c * VF64_LANES) * sizeof(float));
    }
  }
  const vf64 total = chains[0] * chains[1] * (chains[2] * chains[3]);
  fh_wide product = fold_lanes(ACL_DOUBLE, FH_FOLD_PRODUCT, (lanes)total);
  for (float term; i < n; i++) {
    memcpy(&term, x + i * sizeof term, sizeof term);
    product.real *= term;
  }
  return product;
}

static void along(const fh_terms *terms, fh_wide *totals) {
  if (terms->fold == FH_FOLD_PRODUCT && terms->type == ACL_FLOAT) {
    for (int64_t row = 0; row < terms->rows; row++) {
      totals[row] = multiply_floats(fh_strip_at(terms->x, row), terms->n);
    }
    return;
  }
  fold_terms(ALONG, terms, totals, false);
}

static void across(const fh_terms *terms, void *totals, bool resumes) {
  fold_terms(ACROSS, terms, totals, resumes);
}

// The lanes where x is larger than `best`, or is the first NaN.
FH_INLINE lanes beats(aclDataType type, lanes x, lanes best) {
  if (type == ACL_INT64) return (lanes)((vi64)x > (vi64)best);
  if (type == ACL_DOUBLE) return ~((lanes)((vf64)x <= (vf64)best) | (lanes)vf64_is_nan((vf64)best));
  return ~(lanes)(((vf32)x <= (vf32)best) | vf32_is_nan((vf32)best));
}

FH_INLINE lanes position_in_lanes(aclDataType type, int64_t position) {
  return is_single(type) ? (lanes)vi32_splat((int32_t)position) : (lanes)vi64_splat(position);
}

// A stack of rows from `top`: n lanes from column i.
FH_INLINE void track_columns(aclDataType type, const fh_terms *terms, void *extremes,
                             void *positions, int64_t first, int64_t top, int64_t i, int64_t n) {
  const lanes mirror = mirrored(type, terms->fold, (lanes){0});
  const bool resumes = first + top > 0;
  lanes best = resumes ? lanes_load(type, extremes, i, n) ^ mirror : lanes_lowest(type);
  lanes where = resumes ? lanes_load(type, positions, i, n) : (lanes){0};
  for (int64_t row = top; row < fh_min(top + STACK, terms->rows); row++) {
    const lanes x = lanes_load(type, fh_strip_at(terms->x, row), i, n) ^ mirror;
    const lanes wins = beats(type, x, best);
    best = (wins & x) | (~wins & best);
    where = (wins & position_in_lanes(type, first + row)) | (~wins & where);
  }
  lanes_store(type, extremes, i, n, best ^ mirror);
  lanes_store(type, positions, i, n, where);
}

FH_INLINE void track_in(aclDataType type, fh_terms terms, void *extremes, void *positions,
                        int64_t first) {
  const int64_t width = lane_count(type);
  for (int64_t top = 0; top < terms.rows; top += STACK) {
    int64_t i = 0;
    for (; i + width <= terms.n; i += width) {
      track_columns(type, &terms, extremes, positions, first, top, i, width);
    }
    if (i < terms.n) track_columns(type, &terms, extremes, positions, first, top, i, terms.n - i);
  }
}

static void track(const fh_terms *terms, void *extremes, void *positions, int64_t first) {
  if (terms->type == ACL_FLOAT) {
    track_in(ACL_FLOAT, *terms, extremes, positions, first);
  } else if (terms->type == ACL_DOUBLE) {
    track_in(ACL_DOUBLE, *terms, extremes, positions, first);
  } else {
    track_in(ACL_INT64, *terms, extremes, positions, first);
  }
}

FH_INLINE lanes matches(aclDataType type, lanes x, fh_wide value) {
  if (type == ACL_INT64) return (lanes)((vi64)x == value.integer);
  if (type == ACL_DOUBLE) return (lanes)((vf64)x == value.real) | (lanes)vf64_is_nan((vf64)x);
  return (lanes)(((vf32)x == (float)value.real) | vf32_is_nan((vf32)x));
}

FH_INLINE int64_t find_in(aclDataType type, const void *x, int64_t n, fh_wide value) {
  const int64_t width = lane_count(type);
  int64_t i = 0;
  while (i + width < n && !vi32_any((vi32)matches(type, lanes_load(type, x, i, width), value))) {
    i += width;
  }
  const vi32 found = (vi32)matches(type, lanes_load(type, x, i, fh_min(width, n - i)), value);
  // The first lane that matches has the largest negated number.
  const vf32 numbers = vf32_select(found, -vf32_from_i32(vi32_iota()), vf32_splat(-INFINITY));
  return i + (int64_t)-vf32_max_lane(numbers) * 4 / lane_size(type);
}

static int64_t find(aclDataType type, const void *x, int64_t n, fh_wide value) {
  if (type == ACL_FLOAT) return find_in(ACL_FLOAT, x, n, value);
  return type == ACL_DOUBLE ? find_in(ACL_DOUBLE, x, n, value) : find_in(ACL_INT64, x, n, value);
}

// Orders other than 0, 1 and the infinities come in FP64, where powers are slow to overflow.
FH_INLINE lanes magnitude(aclDataType type, lanes x, double order) {
  const lanes sign = lanes_splat(type, -0.0);
  if (order == 1 || order == INFINITY) return x & ~sign;
  if (order == -INFINITY) return x | sign;
  if (order == 0) {
    return (type == ACL_FLOAT ? (lanes)((vf32)x != 0) : (lanes)((vf64)x != 0)) &
           lanes_splat(type, 1);
  }
  vf64 powers = (vf64)(x & ~sign);
  for (int lane = 0; lane < VF64_LANES; lane++) powers[lane] = pow(powers[lane], order);
  return (lanes)powers;
}

FH_INLINE void magnitudes_in(aclDataType type, void *out, const void *x, int64_t n, double order) {
  const int64_t width = lane_count(type);
  int64_t i = 0;
  for (; i + width <= n; i += width) {
    lanes_store(type, out, i, width, magnitude(type, lanes_load(type, x, i, width), order));
  }
  if (i == n) return;
  lanes_store(type, out, i, n - i, magnitude(type, lanes_load(type, x, i, n - i), order));
}

static void magnitudes(aclDataType type, void *out, const void *x, int64_t n, double order) {
  if (type == ACL_FLOAT) {
    magnitudes_in(ACL_FLOAT, out, x, n, order);
  } else {
    magnitudes_in(ACL_DOUBLE, out, x, n, order);
  }
}

static void divide(fh_wide *x, int64_t n, double divisor) {
  int64_t i = 0;
  for (; i + VF64_LANES <= n; i += VF64_LANES) vf64_store(x + i, vf64_load(x + i) / divisor);
  for (; i < n; i++) x[i].real /= divisor;
}

static void square_roots(fh_wide *x, int64_t n) {
  for (int64_t i = 0; i < n; i += VF64_LANES) {
    const int64_t count = fh_min(VF64_LANES, n - i);
    lanes_store(ACL_DOUBLE, x, i, count,
                (lanes)vf64_sqrt((vf64)lanes_load(ACL_DOUBLE, x, i, count)));
  }
}

static bool are_in_range(const fh_wide *totals, int64_t n, double least) {
  vi64 fits = vi64_splat(-1);
  for (int64_t i = 0; i < n; i += VF64_LANES) {
    const int64_t count = fh_min(VF64_LANES, n - i);
    const lanes x = lanes_first(ACL_DOUBLE, count, lanes_load(ACL_DOUBLE, totals, i, count),
                                lanes_splat(ACL_DOUBLE, 1));
    const vf64 size = (vf64)magnitude(ACL_DOUBLE, x, 1);
    fits &= (vi64)(size >= least) & (vi64)(size < (double)INFINITY);
  }
  return !vi32_any((vi32)~fits);
}

const fh_reduce_kernels FH_TARGETED(fh_reduce_kernel_sets) = {
    along, across, track, find, magnitudes, divide, square_roots, are_in_range};
