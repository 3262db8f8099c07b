// How a matrix product is cut into chunks, parts and blocks.
#include <unistd.h>

#include "base/arith.h"
#include "device/cpu/gemm/job.h"
#include "device/cpu/scratch.h"

enum {
  PIECE_ALIGNMENT = 32,
  MAX_BLOCK_ROWS = 1026,
  MAX_PARTS = 16,
  // Packing reads memory and computes nothing, so a line of it costs this many lines of outputs.
  A_LINE_COST = 6,
  B_LINE_COST = 16,
  // Starting on a row of outputs misses the cache, which costs about this many multiply-adds.
  ROW_START_TERMS = 1024,
  // A product with more outputs than this has blocks enough.
  MAX_PARTED_OUTPUTS = 16 << 10,
  MIN_PART_TERMS = 512,
  MIN_SHARED_NANOSECONDS = 4 * FH_MIN_TASK_NANOSECONDS,
};
_Static_assert((int64_t)MAX_PARTED_OUTPUTS *FH_GEMM_MAX_LANES *MAX_PARTS * sizeof(float) <=
                   FH_SHARED_SCRATCH_BYTES,
               "the parts' sums must fit, even as one padded column");

// The size of the fewest equal shares, each a multiple of `unit`, that stay within `limit`.
static int64_t even_share(int64_t total, int64_t limit, int64_t unit) {
  return total <= limit ? total : fh_round_up(fh_ceil_div(total, fh_ceil_div(total, limit)), unit);
}

// A narrow tile does a quarter of the work in each step, so it needs longer chunks and wider blocks
// to pay for the sums that it stores and the rows that are packed for it.
static bool has_narrow_panels(const fh_gemm_job *job) {
  return job->engine->panel_columns < FH_GEMM_MAX_PANEL_COLUMNS;
}

static void cut_chunks(fh_gemm_job *job) {
  const int64_t steps = has_narrow_panels(job) ? FH_GEMM_MAX_STEPS : FH_GEMM_MAX_STEPS / 2;
  const int64_t limit =
      (job->method == FH_GEMM_DOTTED ? FH_GEMM_MAX_DEPTH : steps) * job->engine->word_elements;
  job->chunk_depth = even_share(job->depth, limit, PIECE_ALIGNMENT);
  job->pieces = fh_ceil_div(job->depth, job->chunk_depth);
  const int64_t fitting = fh_max(steps / fh_gemm_steps(job, job->depth), 1);
  job->chunk_segments = even_share(fh_max(job->segments, 1), fitting, 1);
  job->chunks = fh_ceil_div(fh_max(job->segments, 1), job->chunk_segments) * job->pieces;
}

// Parts come in powers of two, as core counts mostly do.
static void cut_parts(fh_gemm_job *job) {
  job->parts = 1;
  job->part_sums_row = fh_round_up(job->columns, FH_GEMM_MAX_LANES);
  const int64_t outputs = job->batches * job->rows * job->columns;
  if (outputs > MAX_PARTED_OUTPUTS || job->company > 1) return;
  const int64_t most = fh_min(job->chunks, job->segments * job->depth / MIN_PART_TERMS);
  while (2 * job->parts <= most && 2 * job->parts * job->batches <= MAX_PARTS) job->parts *= 2;
}

// Returns the time until the last thread is done, in outputs.
static double cut_blocks_into(fh_gemm_job *job, int64_t row_blocks, int64_t column_blocks,
                              int threads) {
  job->block_rows = fh_round_up(fh_ceil_div(job->rows, row_blocks), FH_GEMM_STRIP_ROWS);
  job->block_columns = fh_round_up(fh_ceil_div(job->columns, column_blocks), FH_GEMM_MAX_LANES);
  job->row_blocks = fh_ceil_div(job->rows, job->block_rows);
  job->column_blocks = fh_ceil_div(job->columns, job->block_columns);
  const int64_t tasks = fh_gemm_task_count(job);
  const int64_t rows = fh_min(job->block_rows, job->rows), columns = job->block_columns;
  // A narrow last panel keeps the multiplier less busy.
  const int64_t waste = columns % job->engine->panel_columns ? FH_GEMM_MAX_LANES / 2 : 0;
  const int64_t row_cost = A_LINE_COST + ROW_START_TERMS / fh_max(job->segments * job->depth, 1);
  return (double)fh_ceil_div(tasks, threads) *
         (double)(rows * (columns + waste + row_cost) + columns * B_LINE_COST);
}

// Tries more and more tasks, shaped both ways, for the cut that ends soonest.
static void share_blocks(fh_gemm_job *job, int64_t row_blocks, int64_t column_blocks, int threads) {
  enum { TRIALS = 4 };
  int64_t best_rows = row_blocks, best_columns = column_blocks;
  double best = cut_blocks_into(job, row_blocks, column_blocks, threads);
  const int64_t matrices = job->batches * job->parts;
  for (int64_t rows = row_blocks; rows < row_blocks + threads; rows++) {
    const int64_t fewest = fh_max(column_blocks, threads / (matrices * rows));
    for (int64_t columns = fewest; columns < fewest + TRIALS; columns++) {
      const double time = cut_blocks_into(job, rows, columns, threads);
      if (time >= best) continue;
      best = time;
      best_rows = rows;
      best_columns = columns;
    }
  }
  cut_blocks_into(job, best_rows, best_columns, threads);
}

static double nanoseconds_for(const fh_gemm_job *job, int64_t rows, int64_t columns) {
  const double steps = (double)job->segments * (double)fh_gemm_steps(job, job->depth);
  const double vectors = (double)columns / job->engine->lanes + 1;
  return 100 + 0.25 * vectors * ((double)rows + 4) * (steps / (double)job->parts + 8);
}

// Packed B shares the L2 cache with the sums and with the next chunk's source.
static int64_t most_columns(const fh_gemm_job *job) {
  if (job->method != FH_GEMM_PACKED) return FH_GEMM_MAX_COLUMNS;
  const int64_t steps = job->chunk_segments * fh_gemm_steps(job, job->chunk_depth);
  int64_t words = FH_GEMM_B_WORDS / 2;
  if (has_narrow_panels(job) && steps * job->columns > words &&
      sysconf(_SC_LEVEL2_CACHE_SIZE) >= (int64_t)2 * FH_GEMM_B_WORDS * FH_GEMM_WORD_BYTES) {
    words = FH_GEMM_B_WORDS;
  }
  return fh_min(words / steps & -FH_GEMM_MAX_PANEL_COLUMNS, FH_GEMM_MAX_COLUMNS);
}

// Jobs in company differ in size, so each thread needs several tasks for all to end together.
static int threads_for(const fh_gemm_job *job) {
  enum { TASKS_PER_THREAD = 4 };
  const int64_t threads = fh_thread_count();
  return (int)fh_min(threads, fh_ceil_div(TASKS_PER_THREAD * threads, job->company));
}

double fh_gemm_cut(fh_gemm_job *job) {
  cut_chunks(job);
  cut_parts(job);
  const int64_t max_columns = most_columns(job);
  // With one chunk, each strip is finished at once and no sums are kept.
  const int64_t kept_rows =
      FH_GEMM_SUM_WORDS / (fh_min(job->columns, max_columns) + 2 * FH_GEMM_PADDING);
  const int64_t max_rows =
      job->chunks == 1 ? MAX_BLOCK_ROWS : fh_min(kept_rows - FH_GEMM_STRIP_ROWS, MAX_BLOCK_ROWS);
  const int64_t row_blocks = fh_ceil_div(job->rows, max_rows);
  const int64_t column_blocks = fh_ceil_div(job->columns, max_columns);

  const double nanoseconds =
      nanoseconds_for(job, job->rows, job->columns) * (double)(job->batches * job->parts);
  if (nanoseconds < MIN_SHARED_NANOSECONDS) {
    cut_blocks_into(job, row_blocks, column_blocks, 1);
  } else {
    share_blocks(job, row_blocks, column_blocks, threads_for(job));
  }
  return nanoseconds_for(job, fh_min(job->block_rows, job->rows), job->block_columns);
}
