#include "device/cpu/sort/kernels/sort.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/simd.h"

typedef int32_t half_vi32 __attribute__((vector_size(VECTOR_BYTES / 2)));

// Negation, unlike the usual inversion, keeps the trailing zeros of a narrow float and joins the
// two zeros. Every NaN becomes the quiet one. `bits` is sign-extended.
FH_INLINE vi64 keys_of_floats(vi64 bits, int width) {
  const int64_t infinity = width == 4 ? 0x7f800000 : INT64_C(0x7ff) << 52;
  const int64_t nan = infinity | infinity >> 1;
  const vi64 magnitude = bits & (width == 4 ? INT32_MAX : INT64_MAX);
  return vi64_select((vi64)(magnitude > infinity), vi64_splat(nan),
                     vi64_select((vi64)(bits < 0), -magnitude, magnitude));
}

FH_INLINE void make_vector(int64_t *keys, const char *numbers, int64_t n, int64_t flip, int width,
                           bool is_float) {
  half_vi32 narrow = {0};
  vi64 x = {0};
  memcpy(width == 4 ? (void *)&narrow : &x, numbers, n * width);
  if (width == 4) x = __builtin_convertvector(narrow, vi64);
  x = (is_float ? keys_of_floats(x, width) : x) ^ flip;
  memcpy(keys, &x, n * sizeof *keys);
}

FH_INLINE void make_keys(int64_t *keys, const char *numbers, int64_t n, int64_t flip, int width,
                         bool is_float) {
  int64_t i = 0;
  for (; i + VF64_LANES <= n; i += VF64_LANES) {
    make_vector(keys + i, numbers + i * width, VF64_LANES, flip, width, is_float);
  }
  for (; i < n; i++) make_vector(keys + i, numbers + i * width, 1, flip, width, is_float);
}

static void keys_of_f32(int64_t *keys, const void *numbers, int64_t n, int64_t flip) {
  make_keys(keys, numbers, n, flip, 4, true);
}
static void keys_of_f64(int64_t *keys, const void *numbers, int64_t n, int64_t flip) {
  make_keys(keys, numbers, n, flip, 8, true);
}
static void keys_of_i64(int64_t *keys, const void *numbers, int64_t n, int64_t flip) {
  make_keys(keys, numbers, n, flip, 8, false);
}

static void group_minima(int64_t *least, int64_t groups, const int64_t *keys, int64_t n) {
  memcpy(least, keys, groups * sizeof *keys);
  for (int64_t round = groups; round + groups <= n; round += groups) {
    for (int64_t g = 0; g < groups; g += VF64_LANES) {
      const vi64 old = vi64_load(least + g), next = vi64_load(keys + round + g);
      vi64_store(least + g, vi64_select((vi64)(next < old), next, old));
    }
  }
}

static int64_t list_up_to(int64_t *positions, const int64_t *keys, int64_t n, int64_t bound) {
  int64_t count = 0;
  for (int64_t start = 0; start < n; start += VF64_LANES) {
    const int64_t end = fh_min(start + VF64_LANES, n);
    if (end < n && !vi32_any((vi32)(vi64_load(keys + start) <= bound))) continue;
    for (int64_t i = start; i < end; i++) {
      positions[count] = i;
      count += keys[i] <= bound;
    }
  }
  return count;
}

static void sort_by_rank(int64_t *to, const int64_t *from, int64_t n) {
  if (n < VF64_LANES) {
    for (int64_t i = 0; i < n; i++) {
      int64_t rank = 0;
      for (int64_t j = 0; j < n; j++) rank += from[j] < from[i];
      to[rank] = from[i];
    }
    return;
  }
  for (int64_t next = 0; next < n; next += VF64_LANES) {
    const int64_t *some = from + fh_min(next, n - VF64_LANES);
    const vi64 x = vi64_load(some);
    vi64 ranks = {0};
#pragma GCC unroll 4
    for (int64_t j = 0; j < n; j++) ranks -= (vi64)(from[j] < x);
    for (int lane = 0; lane < VF64_LANES; lane++) to[ranks[lane]] = some[lane];
  }
}

const fh_sort_kernel_table FH_TARGETED(fh_sort_kernels) = {keys_of_f32,  keys_of_f64, keys_of_i64,
                                                           group_minima, list_up_to,  sort_by_rank};
