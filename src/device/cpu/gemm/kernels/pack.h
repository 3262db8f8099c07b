// Packing for the matrix product, as templates over the way that elements become words.
#pragma once

#include "base/arith.h"
#include "device/cpu/gemm/kernels/load.h"
#include "device/cpu/gemm/kernels/tile.h"

// Makes one vector of words from `length` elements of each of `runs` runs, with zero for the rest.
typedef vf32 word_loader(fh_dtype dtype, const char *from, int64_t run_stride, int64_t runs,
                         int64_t length);

typedef struct {
  fh_dtype dtype;
  word_loader *load;
  int64_t runs, length;  // that fill a vector
} word_source;

SIMD_INLINE char *packed_vector(const fh_gemm_packing *packing, int64_t row, uint64_t vector) {
  return packing->to + row * packing->to_row +
         (int64_t)(vector / PANEL_VECTORS) * packing->to_panel +
         vector % PANEL_VECTORS * VECTOR_BYTES;
}

SIMD_INLINE void pack_row(const fh_gemm_packing *packing, int64_t row, int64_t runs,
                          word_source source) {
  const int64_t vector_bytes = source.length * element_bytes(source.dtype);
  const char *from = packing->from + row * source.runs * packing->run_stride;
  int64_t vector = 0, left = packing->length;
  for (; left >= PANEL_VECTORS * source.length; left -= PANEL_VECTORS * source.length) {
    char *to = packed_vector(packing, row, vector);
#pragma GCC unroll 4
    for (int64_t v = 0; v < PANEL_VECTORS; v++, vector++, from += vector_bytes) {
      vf32_store(to + v * VECTOR_BYTES,
                 source.load(source.dtype, from, packing->run_stride, runs, source.length));
    }
  }
  for (; left > 0; left -= source.length, vector++, from += vector_bytes) {
    vf32_store(
        packed_vector(packing, row, vector),
        source.load(source.dtype, from, packing->run_stride, runs, fh_min(left, source.length)));
  }
}

SIMD_INLINE void pack_straight(const fh_gemm_packing *given, word_source source) {
  const fh_gemm_packing packing = *given;  // a copy, which the stores cannot alias
  const int64_t whole_rows = packing.runs / source.runs, rest = packing.runs % source.runs;
  for (int64_t row = 0; row < whole_rows; row++) pack_row(&packing, row, source.runs, source);
  if (rest > 0) pack_row(&packing, whole_rows, rest, source);
}

SIMD_INLINE void store_transposed(vf32 square[VF32_LANES], char *to, int64_t to_row) {
  vf32_transpose(square);
#pragma GCC unroll 16
  for (int i = 0; i < VF32_LANES; i++) vf32_store(to + i * to_row, square[i]);
}

// A square that the source does not fill is first packed straight, over zeros.
static void pack_edge_square(fh_gemm_packing part, fh_gemm_packer *straight) {
  char *const to = part.to;
  const int64_t to_row = part.to_row;
  vf32 square[VF32_LANES] = {0};
  part.to = (char *)square;
  part.to_row = VECTOR_BYTES;
  straight(&part);
  store_transposed(square, to, to_row);
}

SIMD_INLINE void pack_transposed(const fh_gemm_packing *given, word_source source,
                                 fh_gemm_packer *straight) {
  const fh_gemm_packing packing = *given;
  const int64_t square_runs = VF32_LANES * source.runs, stride = packing.run_stride;
  for (int64_t run = 0; run < packing.runs; run += square_runs) {
    const int64_t runs = fh_min(packing.runs - run, square_runs);
    for (int64_t done = 0; done < packing.length; done += source.length) {
      const int64_t length = fh_min(packing.length - done, source.length);
      const char *from = packing.from + run * stride + done * element_bytes(source.dtype);
      char *to = packed_vector(&packing, done / source.length * VF32_LANES, run / square_runs);
      if (runs < square_runs || length < source.length) {
        pack_edge_square((fh_gemm_packing){from, runs, stride, length, to, packing.to_row},
                         straight);
        continue;
      }
      vf32 square[VF32_LANES];
#pragma GCC unroll 16
      for (int i = 0; i < VF32_LANES; i++) {
        square[i] = source.load(source.dtype, from + i * source.runs * stride, stride, source.runs,
                                source.length);
      }
      store_transposed(square, to, packing.to_row);
    }
  }
}

// Defines NAME_straight and NAME_transposed, from the fields of a word_source.
#define DEFINE_PACKERS(name, ...)                                          \
  static void name##_straight(const fh_gemm_packing *packing) {            \
    pack_straight(packing, (word_source){__VA_ARGS__});                    \
  }                                                                        \
  static void name##_transposed(const fh_gemm_packing *packing) {          \
    pack_transposed(packing, (word_source){__VA_ARGS__}, name##_straight); \
  }

#define PACKERS(across, along)                                                         \
  {                                                                                    \
    {across##_straight, across##_transposed}, { along##_straight, along##_transposed } \
  }
