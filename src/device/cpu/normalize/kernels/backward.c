#include "device/cpu/normalize/kernels/backward.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

// Vectors that are summed in one chain, which bounds its rounding error.
enum { CHAIN_TERMS = 32 };

typedef struct {
  const char *grad, *x;
  char *out;
  vf32 mean, rstd;
} row;

typedef struct {
  vf32 grad, scaled, unit;
} terms;

typedef struct {
  vf32 shift, slope;
} projection;

FH_INLINE vf32 load(aclDataType type, const void *p, int64_t i, int64_t n) {
  return (vf32)lanes_load(type, p, i, n);
}

FH_INLINE row row_at(bool centred, const fh_backward_rows *all, int64_t r) {
  return (row){fh_strip_at(all->grad, r), fh_strip_at(all->x, r),
               all->grad_input.data ? fh_strip_at(all->grad_input, r) : NULL,
               vf32_splat(centred ? all->means[r] : 0), vf32_splat(all->rstds[r])};
}

FH_INLINE terms load_terms(aclDataType type, bool centred, const fh_backward_rows *all, row at,
                           int64_t i, int64_t n) {
  const vf32 grad = load(type, at.grad, i, n), x = load(type, at.x, i, n);
  const vf32 unit = (centred ? x - at.mean : x) * at.rstd;
  return (terms){grad, grad * load(ACL_FLOAT, all->weight, i, n),
                 (vf32)lanes_first(type, n, (lanes)unit, (lanes){0})};
}

FH_INLINE projection absorb(aclDataType type, bool centred, const fh_backward_rows *all, row at,
                            int64_t i, int64_t n, projection sums) {
  const terms t = load_terms(type, centred, all, at, i, n);
  const vf32 by_weight = vf32_fma(t.grad, t.unit, load(ACL_FLOAT, all->grad_weight, i, n));
  lanes_store(ACL_FLOAT, all->grad_weight, i, n, (lanes)by_weight);
  if (centred) {
    lanes_store(ACL_FLOAT, all->grad_bias, i, n,
                (lanes)(t.grad + load(ACL_FLOAT, all->grad_bias, i, n)));
    sums.shift += t.scaled;
  }
  sums.slope = vf32_fma(t.scaled, t.unit, sums.slope);
  return sums;
}

// The means of the scaled gradient and of its product with the unit row, in every lane.
FH_INLINE projection project(aclDataType type, bool centred, const fh_backward_rows *all, row at) {
  projection total = {0};
  int64_t i = 0;
  while (i + VF32_LANES <= all->n) {
    projection chain = {0};
    for (const int64_t end = fh_min(i + CHAIN_TERMS * VF32_LANES, all->n); i + VF32_LANES <= end;
         i += VF32_LANES) {
      chain = absorb(type, centred, all, at, i, VF32_LANES, chain);
    }
    total = (projection){total.shift + chain.shift, total.slope + chain.slope};
  }
  if (i < all->n) total = absorb(type, centred, all, at, i, all->n - i, total);
  const float n = (float)all->n;
  return (projection){vf32_splat(centred ? vf32_sum(total.shift) / n : 0),
                      vf32_splat(vf32_sum(total.slope) / n)};
}

FH_INLINE void store_gradient(aclDataType type, bool centred, const fh_backward_rows *all, row at,
                              projection away, int64_t i, int64_t n) {
  const terms t = load_terms(type, centred, all, at, i, n);
  const vf32 left = vf32_fma(-t.unit, away.slope, centred ? t.scaled - away.shift : t.scaled);
  lanes_store(type, at.out, i, n, (lanes)(left * at.rstd));
}

// The second pass waits for the sums of the first, so short rows take each pass together.
FH_INLINE void differentiate_as(aclDataType type, bool centred, fh_backward_rows all) {
  projection found[FH_BACKWARD_MOST_ROWS];
  for (int64_t r = 0; r < all.rows; r++)
    found[r] = project(type, centred, &all, row_at(centred, &all, r));
  for (int64_t r = 0; all.grad_input.data && r < all.rows; r++) {
    const row at = row_at(centred, &all, r);
    int64_t i = 0;
    for (; i + VF32_LANES <= all.n; i += VF32_LANES) {
      // The next rows are fetched while these are written, so that memory never rests.
      prefetch_l2(at.x + all.rows * all.x.pitch + i * stored_size(type));
      prefetch_l2(at.grad + all.rows * all.grad.pitch + i * stored_size(type));
      store_gradient(type, centred, &all, at, found[r], i, VF32_LANES);
    }
    if (i < all.n) store_gradient(type, centred, &all, at, found[r], i, all.n - i);
  }
}

FH_INLINE void differentiate_in(aclDataType type, const fh_backward_rows *rows) {
  rows->means ? differentiate_as(type, true, *rows) : differentiate_as(type, false, *rows);
}

static void differentiate(const fh_backward_rows *rows) {
  if (rows->type == ACL_FLOAT) {
    differentiate_in(ACL_FLOAT, rows);
  } else if (rows->type == ACL_FLOAT16) {
    differentiate_in(ACL_FLOAT16, rows);
  } else {
    differentiate_in(ACL_BF16, rows);
  }
}

static void drain(double *restrict totals, float *restrict block, int64_t n) {
  for (int64_t i = 0; i < n; i++) totals[i] += block[i];
  memset(block, 0, n * sizeof *block);
}

const fh_normalize_backward_kernels FH_TARGETED(fh_normalize_backward_kernel_sets) = {differentiate,
                                                                                      drain};
