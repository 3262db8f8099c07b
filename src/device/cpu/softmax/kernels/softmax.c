#include "device/cpu/softmax/kernels/softmax.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"
#include "device/cpu/simd/math.h"

enum {
  CHAINS = 4,
  BLOCK_VECTORS = 32,  // summed in the compute type before FP64 takes over
};

// A NaN may be dropped here: it comes back through its own exponential.
FH_INLINE lanes larger(aclDataType type, lanes a, lanes b) {
  return type == ACL_FLOAT ? (lanes)vf32_max((vf32)a, (vf32)b) : lanes_maximum(type, a, b);
}

FH_INLINE double largest_in(aclDataType type, const void *x, int64_t n) {
  const int64_t width = lane_count(type);
  lanes top = lanes_lowest(type), chains[CHAINS] = {top, top, top, top};
  int64_t i = 0;
  for (; i + CHAINS * width <= n; i += CHAINS * width) {
#pragma GCC unroll 4
    for (int c = 0; c < CHAINS; c++) {
      chains[c] = larger(type, lanes_load(type, x, i + c * width, width), chains[c]);
    }
  }
  top = larger(type, larger(type, chains[0], chains[1]), larger(type, chains[2], chains[3]));
  for (; i + width <= n; i += width) top = larger(type, lanes_load(type, x, i, width), top);
  if (i < n) top = larger(type, lanes_first(type, n - i, lanes_load(type, x, i, n - i), top), top);
  return type == ACL_FLOAT ? vf32_max_lane((vf32)top) : lanes_largest(type, top);
}

// e^(x - top), of the n elements from i; stored too, unless `out` is null.
FH_INLINE lanes exponentials(aclDataType type, void *out, const void *x, int64_t i, int64_t n,
                             lanes top) {
  lanes y = lanes_sub(type, lanes_load(type, x, i, n), top);
  if (type == ACL_FLOAT) {
    y = (lanes)vf32_exp_bounded((vf32)lanes_first(type, n, y, (lanes){0}));
  } else {
    vf64 powers = (vf64)y;
    for (int lane = 0; lane < n; lane++) powers[lane] = exp(powers[lane]);
    y = (lanes)powers;
  }
  if (out) lanes_store(type, out, i, n, y);
  return lanes_first(type, n, y, (lanes){0});
}

// This pass is bound by arithmetic, so it also fetches the input that lies `ahead` bytes on.
FH_INLINE double sum_exponentials_in(aclDataType type, void *out, const void *x, int64_t n,
                                     double largest, int64_t ahead) {
  const int64_t width = lane_count(type);
  const lanes top = lanes_splat(type, largest);
  double total = 0;
  for (int64_t i = 0; i < n;) {
    const int64_t end = fh_min(i + BLOCK_VECTORS * width, n);
    lanes sum = {0};
    for (; i + 2 * width <= end; i += 2 * width) {
      prefetch_l2((const char *)x + ahead + i * lane_size(type));
      prefetch_l2((const char *)x + ahead + (i + width) * lane_size(type));
      const lanes first = exponentials(type, out, x, i, width, top);
      const lanes second = exponentials(type, out, x, i + width, width, top);
      sum = lanes_add(type, sum, lanes_add(type, first, second));
    }
    for (; i < end; i += width) {
      sum = lanes_add(type, sum, exponentials(type, out, x, i, fh_min(width, end - i), top));
    }
    total += lanes_sum(type, sum);
  }
  return total;
}

// x * by, or for the logarithm (x - top) - by.
FH_INLINE lanes rescale(aclDataType type, bool logarithm, lanes x, lanes top, lanes by) {
  return logarithm ? lanes_sub(type, lanes_sub(type, x, top), by) : lanes_mul(type, x, by);
}

FH_INLINE void rescale_strip(aclDataType type, bool logarithm, void *out, const void *x, int64_t n,
                             double largest, double sum) {
  const int64_t width = lane_count(type);
  const lanes top = lanes_splat(type, largest);
  const lanes by = lanes_splat(type, logarithm ? log(sum) : 1 / sum);
  int64_t i = 0;
#pragma GCC unroll 2
  for (; i + width <= n; i += width) {
    lanes_store(type, out, i, width,
                rescale(type, logarithm, lanes_load(type, x, i, width), top, by));
  }
  if (i == n) return;
  lanes_store(type, out, i, n - i,
              rescale(type, logarithm, lanes_load(type, x, i, n - i), top, by));
}

// Each pass waits for the one before, so short rows take each pass together.
FH_INLINE void rows_as(aclDataType type, bool logarithm, fh_strips out, fh_strips x, int64_t count,
                       int64_t n) {
  double tops[FH_SOFTMAX_MOST_ROWS], sums[FH_SOFTMAX_MOST_ROWS];
  for (int64_t i = 0; i < count; i++) tops[i] = largest_in(type, fh_strip_at(x, i), n);
  for (int64_t i = 0; i < count; i++) {
    sums[i] = sum_exponentials_in(type, logarithm ? NULL : fh_strip_at(out, i), fh_strip_at(x, i),
                                  n, tops[i], count * x.pitch);
  }
  for (int64_t i = 0; i < count; i++) {
    rescale_strip(type, logarithm, fh_strip_at(out, i), fh_strip_at(logarithm ? x : out, i), n,
                  tops[i], sums[i]);
  }
}

static void rows(aclDataType type, bool logarithm, fh_strips out, fh_strips x, int64_t count,
                 int64_t n) {
  if (type == ACL_DOUBLE) {
    rows_as(ACL_DOUBLE, logarithm, out, x, count, n);
  } else if (logarithm) {
    rows_as(ACL_FLOAT, true, out, x, count, n);
  } else {
    rows_as(ACL_FLOAT, false, out, x, count, n);
  }
}

// Rows this long are bound by memory, so these three leave `type` a variable.

static double largest(aclDataType type, const void *x, int64_t n) { return largest_in(type, x, n); }

static double sum_exponentials(aclDataType type, const void *x, int64_t n, double top) {
  return sum_exponentials_in(type, NULL, x, n, top, 0);
}

static void finish(aclDataType type, bool logarithm, void *out, const void *x, int64_t n,
                   double top, double sum) {
  if (!logarithm) sum_exponentials_in(type, out, x, n, top, 0);
  rescale_strip(type, logarithm, out, logarithm ? x : out, n, top, sum);
}

// One vector of columns. Lanes have no FP64 to fall back on, so blocks are added with compensation.
static void column_vector(bool logarithm, float *x, int64_t n) {
  const int64_t pitch = FH_SOFTMAX_COLUMNS;
  vf32 top = vf32_splat(-INFINITY), total = vf32_zero(), lost = vf32_zero();
  for (int64_t i = 0; i < n; i++) top = vf32_max(vf32_load(x + i * pitch), top);
  for (int64_t i = 0; i < n;) {
    vf32 block = lost;
    for (const int64_t end = fh_min(i + BLOCK_VECTORS / 2, n); i < end; i++) {
      const vf32 power = vf32_exp_bounded(vf32_load(x + i * pitch) - top);
      if (!logarithm) vf32_store(x + i * pitch, power);
      block += power;
    }
    const vf32 next = total + block;
    lost = block - (next - total);
    total = next;
  }
  const lanes by = (lanes)(logarithm ? vf32_log(total) : 1.0f / total);
  for (int64_t i = 0; i < n; i++) {
    const lanes value = (lanes)vf32_load(x + i * pitch);
    vf32_store(x + i * pitch, (vf32)rescale(ACL_FLOAT, logarithm, value, (lanes)top, by));
  }
}

static void columns(bool logarithm, float *x, int64_t n, int64_t width) {
  for (int64_t first = 0; first < width; first += VF32_LANES)
    column_vector(logarithm, x + first, n);
}

const fh_softmax_kernels FH_TARGETED(fh_softmax_kernel_sets) = {rows, largest, sum_exponentials,
                                                                finish, columns};
