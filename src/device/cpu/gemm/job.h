// What the files of the CPU's matrix product share.
//
// The output is cut into blocks and the sum into chunks. A task takes one block through its chunks:
// it packs the chunk of B to stay in the L2 cache, then runs strips of A across it. Tasks share
// nothing, so no thread waits for another. Where there are too few outputs to go round, the chunks
// are divided into parts too, whose sums are added afterwards.
//
// Only the cuts along the sum change a result's bits, and those never depend on the thread count.
#pragma once

#include "device/cpu/gemm/gemm.h"
#include "device/cpu/gemm/kernels/dot.h"
#include "device/cpu/gemm/kernels/gemm.h"
#include "device/cpu/pool.h"
#include "tensor/nest.h"

enum {
  FH_GEMM_MAX_STEPS = 512,                    // in a chunk
  FH_GEMM_MAX_DEPTH = 2 * FH_GEMM_MAX_STEPS,  // in elements, for dot products
  FH_GEMM_MAX_COLUMNS = 2048,
  FH_GEMM_B_WORDS = 128 << 10,
  FH_GEMM_MAX_PANEL_COLUMNS = 4 * FH_GEMM_MAX_LANES,
  FH_GEMM_SUM_WORDS = 288 << 10,
  // Room for a packer's last vector. It also keeps rows from falling in the same cache sets.
  FH_GEMM_PADDING = FH_GEMM_MAX_LANES,
  // An A that needs transposing is packed in bands of whole strips and whole squares.
  FH_GEMM_BAND_ROWS = 3 * FH_GEMM_MAX_LANES,
};

typedef struct {
  float staged[FH_GEMM_MAX_PANEL_COLUMNS * (FH_GEMM_MAX_STEPS / 2 + FH_GEMM_PADDING)];
  float a[FH_GEMM_BAND_ROWS * (FH_GEMM_MAX_STEPS + 2 * FH_GEMM_PADDING)];
  float b[FH_GEMM_B_WORDS + FH_GEMM_MAX_COLUMNS * (FH_GEMM_PADDING + 1)];
  float sums[FH_GEMM_SUM_WORDS];
} fh_gemm_scratch;
_Static_assert(sizeof(fh_gemm_scratch) <= FH_SCRATCH_BYTES, "a task's buffers must fit");

// An operand, with strides in bytes. For `a` and `b` alike, `row` leads to the next line and
// `column` along K.
typedef struct {
  char *data;  // null when absent
  fh_dtype dtype;
  int64_t size, row, column, segment;
} fh_gemm_matrix;

// With few rows, packing B does not pay: it is read once, in whichever direction it is dense.
typedef enum { FH_GEMM_PACKED, FH_GEMM_STREAMED, FH_GEMM_DOTTED } fh_gemm_method;

typedef struct {
  // The product. A segment is one place on the reduce axis; there are none without `a`.
  int64_t batches, rows, columns, segments, depth;
  fh_gemm_params params;
  fh_gemm_matrix operands[FH_GEMM_OPERAND_COUNT];
  fh_nest batch_axes;
  const fh_gemm_source *source;  // of `b`, or null

  const fh_gemm_engine *engine;
  const fh_gemm_row_kernels *kernels;
  const fh_dot_kernel_table *dots;
  fh_gemm_streamer *stream;
  fh_gemm_method method;

  int64_t company;  // how many jobs share its loop, itself included

  // The cuts. A chunk is several whole segments, or a piece of one.
  int64_t chunk_segments, chunk_depth, pieces, chunks, parts;
  int64_t block_rows, block_columns, row_blocks, column_blocks;
  float *part_sums;  // [batch][part][row][part_sums_row], when there are several parts
  int64_t part_sums_row;
} fh_gemm_job;

// Some lines of `a` or `b`, over one chunk.
typedef struct {
  const char *data;
  int64_t line, lines, segments, k, depth;
} fh_gemm_slab;

// Where one batch's operands start.
typedef struct {
  char *data[FH_GEMM_OPERAND_COUNT];
} fh_gemm_batch;

static inline int64_t fh_gemm_steps(const fh_gemm_job *job, int64_t depth) {
  const int elements = job->engine->word_elements;  // a power of two
  return (depth + elements - 1) >> __builtin_ctz(elements);
}

// Readies a job to run as one of `company`. Several have no parts, and leave the shared scratch
// memory alone. Returns what fh_gemm_cut does.
double fh_gemm_prepare(fh_gemm_job *job, const fh_step *step, const fh_cpu_context *context,
                       int64_t company);

static inline int64_t fh_gemm_task_count(const fh_gemm_job *job) {
  return job->batches * job->parts * job->row_blocks * job->column_blocks;
}

// Sets the cuts, and returns about how many nanoseconds a task will take.
double fh_gemm_cut(fh_gemm_job *job);

// Make the slab into words, unless it can be used where it lies, and point `strip` at them.
void fh_gemm_prepare_a(const fh_gemm_job *job, const fh_gemm_slab *slab, fh_gemm_scratch *scratch,
                       fh_gemm_strip *strip);
void fh_gemm_prepare_b(const fh_gemm_job *job, const fh_gemm_slab *slab, fh_gemm_scratch *scratch,
                       fh_gemm_strip *strip);

// The memory under a slab, or as much of it as evenly spaced runs can describe.
fh_gemm_lookahead fh_gemm_lookahead_for(const fh_gemm_matrix *matrix, const fh_gemm_slab *slab);

// Tasks, on an fh_gemm_job: for each block and part, and then, given parts, for each row.
fh_task fh_gemm_multiply_blocks, fh_gemm_join_parts;

// For each batch of a job that is one band by one panel, in one chunk: a task without the
// bookkeeping, which would take longer than the arithmetic.
fh_task fh_gemm_multiply_small;
