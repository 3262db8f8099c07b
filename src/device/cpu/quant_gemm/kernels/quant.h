// Kernels that turn integer weights into FP32 in registers.
#pragma once

#include "device/cpu/gemm/kernels/dot.h"
#include "prim/quant_gemm.h"

// The products of fh_dots, where `w` is INT8 or INT4 and has a scale for each group along a row.
// The depth is a multiple of FH_QUANT_GROUP_STEP.
typedef struct {
  fh_dots dots;
  fh_stored_rows scales;
  int64_t group_size;
} fh_quant_dots;

// A run of one column's weights that starts at a multiple of FH_QUANT_GROUP_STEP, and at a byte.
typedef struct {
  const char *weights;
  fh_dtype dtype;
  int64_t count;                  // a multiple of FH_QUANT_GROUP_STEP
  const float *scales, *offsets;  // for every FH_QUANT_GROUP_STEP weights; `offsets` may be null
} fh_quant_run;

// Up to FH_QUANT_GROUP_STEP rows of one group, each of up to FH_QUANT_PATCH_COLUMNS contiguous
// weights that start at a byte.
enum { FH_QUANT_PATCH_COLUMNS = 16 };

typedef struct {
  fh_stored_rows weights;
  int64_t rows, columns;
  float scales[FH_QUANT_PATCH_COLUMNS], offsets[FH_QUANT_PATCH_COLUMNS];
} fh_quant_patch;

typedef struct {
  void (*dots)(const fh_quant_dots *job);  // its scales are FLOAT
  // Copies a row of x in the order in which `dots` needs it for INT4 weights.
  void (*arrange_for_nibbles)(float *to, const float *x, int64_t depth);
  void (*dequantize)(float *to, const fh_quant_run *run);
  // Row j of `to` gets column j, padded to FH_QUANT_GROUP_STEP.
  void (*dequantize_patch)(fh_float_rows to, const fh_quant_patch *patch);
} fh_quant_kernel_table;

// The same products by integer instructions. Every FH_QUANT_GROUP_STEP elements of x become 23-bit
// integers with one exponent. That is exact for FLOAT16 values within 2^11 of the largest, and
// moves a smaller one by at most 2^-22 of the largest: from FH_DIGITS_MIN_DEPTH on, less in all
// than the depth * 2^-24 of the row's 1-norm that bounds the error of an FP32 sum.
enum { FH_DIGITS_MIN_DEPTH = 128, FH_DIGITS_MAX_DEPTH = 1 << 16, FH_DIGITS_BYTES = 512 << 10 };

typedef struct {
  // Fills `digits`, of FH_DIGITS_BYTES, from one row. Returns false for values that are not
  // finite, or so extreme that their exponents might overflow.
  bool (*split)(void *digits, const float *x, int64_t depth, int64_t group_size, fh_dtype weights);
  void (*dots)(const fh_quant_dots *job, const void *digits);  // for one row; ignores its x
  bool takes_int8;                                             // as well as INT4
} fh_digit_kernel_table;
