#include "device/cpu/normalize/kernels/short_rows.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/batched_sum.h"
#include "device/cpu/simd/lanes.h"

typedef struct {
  vf32 sum, squares;
} sums;

FH_INLINE sums absorb(aclDataType type, sums total, const void *x, int64_t i, int64_t n,
                      const float *centre) {
  vf32 value = (vf32)lanes_load(type, x, i, n);
  if (centre) value = (vf32)lanes_first(type, n, (lanes)(value - *centre), (lanes){0});
  return (sums){total.sum + value, vf32_fma(value, value, total.squares)};
}

// A lane for each of the rows from `first`. The last row stands in for those that are lacking.
FH_INLINE sums average_rows(aclDataType type, const fh_short_rows *all, int64_t first,
                            const float *centres) {
  vf32 totals[VF32_LANES], squares[VF32_LANES];
  for (int lane = 0; lane < VF32_LANES; lane++) {
    const char *x = fh_strip_at(all->x, fh_min(first + lane, all->rows - 1));
    const float *centre = centres ? centres + lane : NULL;
    sums total = {0};
    int64_t i = 0;
    for (; i + VF32_LANES <= all->n; i += VF32_LANES)
      total = absorb(type, total, x, i, VF32_LANES, centre);
    if (i < all->n) total = absorb(type, total, x, i, all->n - i, centre);
    totals[lane] = total.sum;
    squares[lane] = total.squares;
  }
  return (sums){vf32_sum_each(totals) / (float)all->n, vf32_sum_each(squares) / (float)all->n};
}

// For each row: (x - centre) * rstd + shift.
typedef struct {
  float centres[VF32_LANES], shifts[VF32_LANES];
} offsets;

// Returns the lanes whose variance is safe. What is left of the mean after the first pass corrects
// both the variance and the output.
FH_INLINE vi32 measure(aclDataType type, bool centred, const fh_short_rows *all, int64_t first,
                       offsets *found) {
  sums means = average_rows(type, all, first, NULL);
  const vf32 centre = centred ? means.sum : vf32_zero();
  vf32_store(found->centres, centre);
  if (centred) means = average_rows(type, all, first, found->centres);
  const vf32 residue = centred ? means.sum : vf32_zero();
  const vf32 spread = vf32_fma(-residue, residue, means.squares) + all->epsilon;
  const vi32 is_safe = (spread >= FH_LEAST_SAFE_VARIANCE) & (spread < INFINITY);
  const vf32 rstd = vf32_select(is_safe, 1.0f / vf32_sqrt(spread), vf32_zero());
  vf32_store(found->shifts, -residue * rstd);
  vf32_store(all->means + first, centre + residue);
  vf32_store(all->rstds + first, rstd);
  return is_safe;
}

FH_INLINE void scale_vector(aclDataType type, bool centred, const fh_short_rows *all, int64_t row,
                            vf32 centre, vf32 rstd, vf32 shift, int64_t i, int64_t n) {
  const vf32 x = (vf32)lanes_load(type, fh_strip_at(all->x, row), i, n);
  vf32 y = centred ? vf32_fma(x - centre, rstd, shift) : x * rstd;
  if (all->weight.data) y *= (vf32)lanes_load(ACL_FLOAT, fh_strip_at(all->weight, row), i, n);
  if (all->bias.data) y += (vf32)lanes_load(ACL_FLOAT, fh_strip_at(all->bias, row), i, n);
  lanes_store(type, fh_strip_at(all->out, row), i, n, (lanes)y);
}

FH_INLINE bool normalize_as(aclDataType type, bool centred, fh_short_rows all) {
  vi32 are_safe = vi32_splat(-1);
  for (int64_t first = 0; first < all.rows; first += VF32_LANES) {
    offsets found;
    are_safe &= measure(type, centred, &all, first, &found);
    for (int64_t row = first; row < fh_min(first + VF32_LANES, all.rows); row++) {
      if (all.rstds[row] == 0) {
        memmove(fh_strip_at(all.out, row), fh_strip_at(all.x, row), all.n * stored_size(type));
        continue;
      }
      const vf32 centre = vf32_splat(found.centres[row - first]), rstd = vf32_splat(all.rstds[row]);
      const vf32 shift = vf32_splat(found.shifts[row - first]);
      int64_t i = 0;
      for (; i + VF32_LANES <= all.n; i += VF32_LANES) {
        prefetch_l2(fh_strip_at(all.x, row + VF32_LANES) + i * stored_size(type));
        scale_vector(type, centred, &all, row, centre, rstd, shift, i, VF32_LANES);
      }
      if (i < all.n) scale_vector(type, centred, &all, row, centre, rstd, shift, i, all.n - i);
    }
  }
  return !vi32_any(~are_safe);
}

FH_INLINE bool normalize_in(aclDataType type, const fh_short_rows *rows) {
  return rows->centred ? normalize_as(type, true, *rows) : normalize_as(type, false, *rows);
}

static bool normalize(const fh_short_rows *rows) {
  if (rows->type == ACL_FLOAT) return normalize_in(ACL_FLOAT, rows);
  return rows->type == ACL_FLOAT16 ? normalize_in(ACL_FLOAT16, rows) : normalize_in(ACL_BF16, rows);
}

const fh_short_row_kernels FH_TARGETED(fh_short_row_kernel_sets) = {normalize};
