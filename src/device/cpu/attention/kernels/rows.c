// Moving rows into and out of attention's buffers.
#include "base/arith.h"
#include "device/cpu/attention/kernels/attention.h"
#include "device/cpu/gemm/kernels/load.h"
#include "device/cpu/isa.h"
#include "device/cpu/simd/lanes.h"

typedef void mover(fh_float_rows to, const fh_row_list *from, fh_dtype dtype);

SIMD_INLINE void move(fh_float_rows to, const fh_row_list *from, mover *how) {
  if (from->dtype == ACL_FLOAT16) {
    how(to, from, ACL_FLOAT16);
  } else if (from->dtype == ACL_BF16) {
    how(to, from, ACL_BF16);
  } else {
    how(to, from, ACL_FLOAT);
  }
}

SIMD_INLINE void widen_of(fh_float_rows to, const fh_row_list *from, fh_dtype dtype) {
  const int64_t size = from->size, bytes = element_bytes(dtype);
  for (int64_t j = 0; j < from->count; j++) {
    const char *row = from->rows[j];
    float *wide = fh_float_row(to, j);
    int64_t k = 0;
    for (; k + VF32_LANES <= size; k += VF32_LANES) {
      vf32_store(wide + k, load_widened(dtype, row + k * bytes, VF32_LANES));
    }
    if (k < size) vf32_store(wide + k, load_widened(dtype, row + k * bytes, size - k));
  }
}

// Past the last row, it is repeated.
SIMD_INLINE void transpose_square(fh_float_rows to, const fh_row_list *from, int64_t j, int64_t k,
                                  int64_t count, fh_dtype dtype) {
  vf32 square[VF32_LANES];
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) {
    const char *row = from->rows[fh_min(j + i, from->count - 1)];
    square[i] = load_widened(dtype, row + k * element_bytes(dtype), count);
  }
  vf32_transpose(square);
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) vf32_store(fh_float_row(to, k + i) + j, square[i]);
}

SIMD_INLINE void transpose_of(fh_float_rows to, const fh_row_list *from, fh_dtype dtype) {
  for (int64_t j = 0; j < from->count; j += VF32_LANES) {
    int64_t k = 0;
    for (; k + VF32_LANES <= from->size; k += VF32_LANES) {
      transpose_square(to, from, j, k, VF32_LANES, dtype);
    }
    if (k < from->size) transpose_square(to, from, j, k, from->size - k, dtype);
  }
}

static void widen(fh_float_rows to, const fh_row_list *from) { move(to, from, widen_of); }
static void transpose(fh_float_rows to, const fh_row_list *from) { move(to, from, transpose_of); }

// Under a causal mask, the last row sees the most.
static bool is_minus_infinity(const fh_row_list *list) {
  for (int64_t i = list->count - 1; i >= 0; i--) {
    for (int64_t j = 0; j < list->size; j += VF32_LANES) {
      const int64_t count = fh_min(list->size - j, VF32_LANES);
      const vf32 x = load_widened(ACL_FLOAT, list->rows[i] + j * sizeof(float), count);
      if (vi32_any((x != -INFINITY) & vi32_first(count))) return false;
    }
  }
  return true;
}

static void dequantise(float *row, const float *scale, const float *offset, int64_t n) {
  for (int64_t k = 0; k < n; k += VF32_LANES) {
    const vf32 x = offset ? vf32_load(row + k) + vf32_load(offset + k) : vf32_load(row + k);
    vf32_store(row + k, x * vf32_load(scale + k));
  }
}

SIMD_INLINE void store_as(void *to, fh_dtype dtype, const float *from, float factor, int64_t n) {
  int64_t k = 0;
  for (; k + VF32_LANES <= n; k += VF32_LANES) {
    lanes_store(dtype, to, k, VF32_LANES, (lanes)(vf32_load(from + k) * factor));
  }
  if (k < n) lanes_store(dtype, to, k, n - k, (lanes)(vf32_load(from + k) * factor));
}

static void store(void *to, fh_dtype dtype, const float *from, float factor, int64_t n) {
  if (dtype == ACL_FLOAT16) {
    store_as(to, ACL_FLOAT16, from, factor, n);
  } else if (dtype == ACL_BF16) {
    store_as(to, ACL_BF16, from, factor, n);
  } else {
    store_as(to, ACL_FLOAT, from, factor, n);
  }
}

SIMD_INLINE void blend_lanes(void *to, float to_factor, const float *from, float from_factor,
                             int64_t k, int64_t count) {
  const vf32 ours = (vf32)lanes_load(ACL_FLOAT, to, k, count);
  lanes_store(ACL_FLOAT, to, k, count,
              (lanes)(ours * to_factor + vf32_load(from + k) * from_factor));
}

static void blend(void *to, float to_factor, const float *from, float from_factor, int64_t n) {
  int64_t k = 0;
  for (; k + VF32_LANES <= n; k += VF32_LANES) {
    blend_lanes(to, to_factor, from, from_factor, k, VF32_LANES);
  }
  if (k < n) blend_lanes(to, to_factor, from, from_factor, k, n - k);
}

const fh_attention_row_kernels FH_TARGETED(fh_attention_rows) = {
    widen, transpose, is_minus_infinity, dequantise, store, blend};
