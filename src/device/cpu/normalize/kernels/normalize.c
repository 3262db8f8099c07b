#include "device/cpu/normalize/kernels/normalize.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

enum {
  CHAINS = 4,
  BLOCK_VECTORS = 16 * CHAINS,  // summed in the compute type before FP64 takes over
};

typedef struct {
  lanes sum, squares;
} sums;

FH_INLINE sums absorb(aclDataType type, bool centred, sums total, const void *x, int64_t i,
                      int64_t n, lanes centre) {
  lanes value = lanes_load(type, x, i, n);
  if (centred) {
    value = lanes_first(type, n, lanes_sub(type, value, centre), (lanes){0});
    total.sum = lanes_add(type, total.sum, value);
  }
  total.squares = lanes_fma(type, value, value, total.squares);
  return total;
}

FH_INLINE sums add(aclDataType type, sums a, sums b) {
  return (sums){lanes_add(type, a.sum, b.sum), lanes_add(type, a.squares, b.squares)};
}

FH_INLINE sums sum_block(aclDataType type, bool centred, const void *x, int64_t i, int64_t end,
                         lanes centre) {
  const int64_t width = lane_count(type);
  sums chains[CHAINS] = {0};
  for (; i + CHAINS * width <= end; i += CHAINS * width) {
#pragma GCC unroll 4
    for (int c = 0; c < CHAINS; c++) {
      chains[c] = absorb(type, centred, chains[c], x, i + c * width, width, centre);
    }
  }
  sums total = add(type, add(type, chains[0], chains[1]), add(type, chains[2], chains[3]));
  for (; i + width <= end; i += width) total = absorb(type, centred, total, x, i, width, centre);
  return i < end ? absorb(type, centred, total, x, i, end - i, centre) : total;
}

FH_INLINE void add_moments_as(aclDataType type, bool centred, fh_moments *totals, fh_strips x,
                              int64_t rows, int64_t n, lanes centre) {
  const int64_t block = BLOCK_VECTORS * lane_count(type);
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t i = 0; i < n; i += block) {
      const sums part =
          sum_block(type, centred, fh_strip_at(x, row), i, fh_min(i + block, n), centre);
      if (centred) totals[row].sum += lanes_sum(type, part.sum);
      totals[row].squares += lanes_sum(type, part.squares);
    }
  }
}

FH_INLINE void add_moments_in(aclDataType type, fh_moments *totals, fh_strips x, int64_t rows,
                              int64_t n, const double *centre) {
  if (centre) {
    add_moments_as(type, true, totals, x, rows, n, lanes_splat(type, *centre));
  } else {
    add_moments_as(type, false, totals, x, rows, n, (lanes){0});
  }
}

static void add_moments(aclDataType type, fh_moments *totals, fh_strips x, int64_t rows, int64_t n,
                        const double *centre) {
  if (type == ACL_FLOAT) {
    add_moments_in(ACL_FLOAT, totals, x, rows, n, centre);
  } else if (type == ACL_FLOAT16) {
    add_moments_in(ACL_FLOAT16, totals, x, rows, n, centre);
  } else if (type == ACL_BF16) {
    add_moments_in(ACL_BF16, totals, x, rows, n, centre);
  } else {
    add_moments_in(ACL_DOUBLE, totals, x, rows, n, centre);
  }
}

typedef struct {
  lanes centre, scale, shift;
  char *out;
  const char *x, *weight, *bias;
} strips;

FH_INLINE void apply_vector(aclDataType type, strips row, int64_t i, int64_t n) {
  lanes y = lanes_sub(type, lanes_load(type, row.x, i, n), row.centre);
  y = lanes_fma(type, y, row.scale, row.shift);
  if (row.weight) y = lanes_mul(type, y, lanes_load(lane_type(type), row.weight, i, n));
  if (row.bias) y = lanes_add(type, y, lanes_load(lane_type(type), row.bias, i, n));
  lanes_store(type, row.out, i, n, y);
}

FH_INLINE void apply_in(aclDataType type, const fh_affine *affines, fh_strips out, fh_strips x,
                        fh_strips weight, fh_strips bias, int64_t rows, int64_t n) {
  const int64_t width = lane_count(type);
  for (int64_t r = 0; r < rows; r++) {
    const strips row = {lanes_splat(type, affines[r].centre),
                        lanes_splat(type, affines[r].scale),
                        lanes_splat(type, affines[r].shift),
                        fh_strip_at(out, r),
                        fh_strip_at(x, r),
                        weight.data ? fh_strip_at(weight, r) : NULL,
                        bias.data ? fh_strip_at(bias, r) : NULL};
    int64_t i = 0;
#pragma GCC unroll 2
    for (; i + width <= n; i += width) {
      // The next rows are fetched while these are written, so that memory never rests.
      prefetch_l2(row.x + rows * x.pitch + i * stored_size(type));
      apply_vector(type, row, i, width);
    }
    if (i < n) apply_vector(type, row, i, n - i);
  }
}

static void apply(aclDataType type, const fh_affine *affines, fh_strips out, fh_strips x,
                  fh_strips weight, fh_strips bias, int64_t rows, int64_t n) {
  if (type == ACL_FLOAT) {
    apply_in(ACL_FLOAT, affines, out, x, weight, bias, rows, n);
  } else if (type == ACL_FLOAT16) {
    apply_in(ACL_FLOAT16, affines, out, x, weight, bias, rows, n);
  } else if (type == ACL_BF16) {
    apply_in(ACL_BF16, affines, out, x, weight, bias, rows, n);
  } else {
    apply_in(ACL_DOUBLE, affines, out, x, weight, bias, rows, n);
  }
}

const fh_normalize_kernels FH_TARGETED(fh_normalize_kernel_sets) = {add_moments, apply};
