// A product of a few rows with many, all contiguous along K. It is bound by the bandwidth of the
// many, so they are shared out among the threads and read once, with no packing.
#pragma once

#include "device/cpu/convert/convert.h"
#include "device/cpu/gemm/kernels/dot.h"
#include "device/cpu/gemm/kernels/gemm.h"
#include "tensor/nest.h"

enum { FH_DOT_MAX_ROWS = 64, FH_DOT_MAX_X_ELEMENTS = 1 << 17, FH_DOT_ROOM_BYTES = 1 << 20 };

// The operands of `batches`, whose strides count bytes.
enum { FH_DOT_X, FH_DOT_W, FH_DOT_OUT, FH_DOT_ADDEND };

typedef struct fh_dot_job {
  int64_t m, n, depth;
  fh_nest batches;
  const char *x;
  fh_dtype x_dtype;
  int64_t x_row, x_step;  // in elements
  fh_stored_rows w;
  fh_gemm_ending ending;  // the first batch's, but for its sizes and sums
  // Does `block`, which starts at `column`. `room` is FH_DOT_ROOM_BYTES of the thread's own.
  void (*multiply)(const struct fh_dot_job *job, const fh_dots *block, int64_t column, void *room);
  const void *context;   // for `multiply`
  int64_t most_columns;  // in a block
} fh_dot_job;

static inline bool fh_dot_job_fits(int64_t m, int64_t depth) {
  return m <= FH_DOT_MAX_ROWS && depth <= FH_DOT_MAX_X_ELEMENTS / m;
}

void fh_dot_job_run(fh_dot_job *job);
