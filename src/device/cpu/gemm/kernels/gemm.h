// The leaf kernels of the matrix product. Strides here count bytes, but for those of `sums`.
//
// An engine multiplies 32-bit words: an FP32 value, or two BF16 or four INT8 values that are
// neighbours along K. The sums of INT8 factors are INT32, in the place of FP32.
// A line is a row of A or a column of B, and a step is one word along it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/dtype.h"

enum {
  FH_GEMM_STRIP_ROWS = 6,
  FH_GEMM_STREAMED_FP8_ROWS = 4,  // the most that the BF16 target's FP8 streamers take
  FH_GEMM_MAX_LANES = 16,
  FH_GEMM_WORD_BYTES = 4,
};

// Evenly spaced runs of memory that are needed next, and that the arithmetic fetches as it goes.
typedef struct {
  uintptr_t at, end;  // what is left of this run
  int64_t run_bytes, run_stride, runs_left;
} fh_gemm_lookahead;

// In order of urgency.
enum {
  FH_GEMM_AHEAD_ADDEND,
  FH_GEMM_AHEAD_OUT,
  FH_GEMM_AHEAD_A,
  FH_GEMM_AHEAD_B,
  FH_GEMM_AHEAD_COUNT,
};

// Up to FH_GEMM_STRIP_ROWS rows of A, times a block of B. The words of a row of A are adjacent, and
// so are those of a step within one panel of B. B and `sums` are used in whole vectors.
typedef struct {
  int64_t rows, columns, segments, steps;
  const char *a, *b;
  int64_t a_row, a_segment;
  int64_t b_panel, b_step, b_segment;
  float *sums;
  int64_t sums_row;
  bool accumulates;       // whether `sums` is added to, or set
  int64_t ahead_per_sum;  // the fewest bytes to fetch for each sum, however few the steps
  fh_gemm_lookahead ahead[FH_GEMM_AHEAD_COUNT];
} fh_gemm_strip;

// `runs` runs of `length` adjacent elements, to be made into words. Word w of the packed row r goes
// to `to + r * to_row + w / panel_columns * to_panel + w % panel_columns * 4`. Packers write whole
// vectors, and transposing ones whole squares; what lies outside the source becomes zero.
typedef struct {
  const char *from;
  int64_t runs, run_stride, length;
  char *to;
  int64_t to_row, to_panel;
} fh_gemm_packing;

typedef void fh_gemm_packer(const fh_gemm_packing *packing);

// Indexed by whether the source's runs lie along K, then by whether packed rows cross those runs.
typedef fh_gemm_packer *fh_gemm_packers[2][2];

typedef struct {
  int lanes, panel_columns;
  int word_elements;
  fh_dtype word_dtype;  // a matrix of this type can be multiplied where it lies
  void (*multiply)(fh_gemm_strip *strip);
  fh_gemm_packers pack[FH_DTYPE_LIMIT];  // null for the types that words cannot hold
} fh_gemm_engine;

// A few rows of FP32 A times a B whose rows are dense, which is read once and in order.
typedef struct {
  int64_t rows, columns, depth;
  const char *a, *b;
  int64_t a_row, b_step;
  float *sums;  // added to, in whole vectors
  int64_t sums_row;
} fh_gemm_stream;

typedef void fh_gemm_streamer(const fh_gemm_stream *stream);

// The formula of prim/gemm.h, from the sums onwards, on rows that are dense. `sums` is read in
// whole vectors. The addend and the scales may be null.
typedef struct {
  int64_t rows, columns;
  const float *sums;
  int64_t sums_row;
  float alpha, beta;
  char *out;
  const char *addend, *row_scale, *column_scale;
  int64_t out_row, addend_row, row_scale_row;
  fh_dtype out_dtype, addend_dtype;
  bool addend_repeats;  // along its rows, which then have one element
} fh_gemm_ending;

typedef struct {
  fh_gemm_streamer *stream[FH_DTYPE_LIMIT];  // by the dtype of B
  void (*finish)(const fh_gemm_ending *ending);
  // These take whole vectors.
  void (*add)(float *sums, const float *more, int64_t count);
  void (*round_to_fp16)(float *values, int64_t count);
  void (*round_to_hf32)(float *values, int64_t count);
} fh_gemm_row_kernels;

// INT8 products on byte dot-product instructions. The streamers take the engine's words for A, and
// `dot` a B whose columns are dense, and `b_step` apart.
typedef struct {
  fh_gemm_engine engine;
  fh_gemm_streamer *stream, *dot;
} fh_gemm_byte_kernels;
