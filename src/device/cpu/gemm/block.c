// The matrix product's tasks: the loops that take a block of the output through its chunks.
#include <string.h>

#include "base/arith.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/gemm/job.h"

// The next chunk of B takes this many rows' work to fetch. Any sooner, it would be evicted again.
enum { B_LOOKAHEAD_ROWS = 10 * FH_GEMM_STRIP_ROWS };

typedef struct {
  fh_gemm_batch batch;
  int64_t row, rows, column, columns;
  int64_t first_chunk, end_chunk;
  float *sums;
  int64_t sums_row;
} block;

typedef struct {
  fh_gemm_slab a, b;
  bool is_first, is_last;
} chunk;

static void batch_at(const fh_gemm_job *job, const fh_cursor *cursor, fh_gemm_batch *batch) {
  for (int i = 0; i < FH_GEMM_OPERAND_COUNT; i++) {
    batch->data[i] = job->operands[i].data ? job->operands[i].data + cursor->offset[i] : NULL;
  }
}

static void find_batch(const fh_gemm_job *job, int64_t index, fh_gemm_batch *batch) {
  fh_cursor cursor;
  fh_cursor_seek(&cursor, &job->batch_axes, job->batch_axes.rank, index);
  batch_at(job, &cursor, batch);
}

static void find_block(const fh_gemm_job *job, int64_t task, fh_gemm_scratch *scratch,
                       block *found) {
  const int64_t matrix = task / job->column_blocks / job->row_blocks, part = matrix % job->parts;
  find_batch(job, matrix / job->parts, &found->batch);
  found->row = task / job->column_blocks % job->row_blocks * job->block_rows;
  found->column = task % job->column_blocks * job->block_columns;
  found->rows = fh_min(job->block_rows, job->rows - found->row);
  found->columns = fh_min(job->block_columns, job->columns - found->column);
  found->first_chunk = job->chunks * part / job->parts;
  found->end_chunk = job->chunks * (part + 1) / job->parts;
  if (job->parts == 1) {
    found->sums = scratch->sums;
    found->sums_row = job->block_columns + FH_GEMM_PADDING;
  } else {
    found->sums_row = job->part_sums_row;
    found->sums =
        job->part_sums + (matrix * job->rows + found->row) * found->sums_row + found->column;
  }
}

static int64_t out_run(const fh_gemm_job *job) { return job->source ? job->source->out_run : 0; }

static char *address_in(const fh_gemm_job *job, const block *of, int operand, int64_t row,
                        int64_t column) {
  const fh_gemm_matrix *matrix = &job->operands[operand];
  if (!matrix->data) return NULL;
  char *const line = of->batch.data[operand] + row * matrix->row;
  const int64_t run = operand == FH_GEMM_OUT ? out_run(job) : 0;
  return run ? line + column / run * job->source->out_run_stride + column % run * matrix->column
             : line + column * matrix->column;
}

static chunk find_chunk(const fh_gemm_job *job, const block *of, int64_t index) {
  const int64_t segment = index / job->pieces * job->chunk_segments;
  const int64_t segments = fh_min(job->chunk_segments, job->segments - segment);
  const int64_t k = index % job->pieces * job->chunk_depth;
  const int64_t depth = fh_min(job->chunk_depth, job->depth - k);
  chunk found = {
      .a = {address_in(job, of, FH_GEMM_A, of->row, k), of->row, of->rows, segments, k, depth},
      .b = {address_in(job, of, FH_GEMM_B, of->column, k), of->column, of->columns, segments, k,
            depth},
      .is_first = index == of->first_chunk,
      .is_last = index + 1 == of->end_chunk,
  };
  if (found.a.data) found.a.data += segment * job->operands[FH_GEMM_A].segment;
  if (found.b.data) found.b.data += segment * job->operands[FH_GEMM_B].segment;
  return found;
}

static bool has_dense_rows(const fh_gemm_matrix *matrix) {
  return !matrix->data || matrix->column == matrix->size;
}

static const char *gather_row(const fh_gemm_matrix *matrix, const char *row, int64_t columns,
                              float *buffer) {
  if (has_dense_rows(matrix)) return row;
  const fh_conversion same = fh_cpu_conversion(matrix->dtype, matrix->dtype);
  fh_cpu_widen(&same, buffer, row, matrix->column / matrix->size, columns);
  return (const char *)buffer;
}

// Strided rows pass through dense buffers, one at a time.
static void finish_strided(const fh_gemm_job *job, fh_gemm_ending rest, float *buffers) {
  const fh_gemm_matrix *out = &job->operands[FH_GEMM_OUT];
  const fh_conversion same = fh_cpu_conversion(out->dtype, out->dtype);
  _Static_assert(sizeof(((fh_gemm_scratch *)0)->staged) >= sizeof(float[3][FH_GEMM_MAX_COLUMNS]),
                 "three rows must fit");
  float *const scales = buffers, *const addends = scales + FH_GEMM_MAX_COLUMNS;
  float *const results = addends + FH_GEMM_MAX_COLUMNS;
  rest.column_scale =
      gather_row(&job->operands[FH_GEMM_COLUMN_SCALE], rest.column_scale, rest.columns, scales);
  for (int64_t i = 0; i < rest.rows; i++) {
    fh_gemm_ending row = rest;
    row.rows = 1;
    row.sums += i * row.sums_row;
    if (row.row_scale) row.row_scale += i * row.row_scale_row;
    if (row.addend) row.addend += i * row.addend_row;
    if (!row.addend_repeats) {
      row.addend = gather_row(&job->operands[FH_GEMM_ADDEND], row.addend, row.columns, addends);
    }
    char *const to = rest.out + i * rest.out_row;
    row.out = has_dense_rows(out) ? to : (char *)results;
    job->kernels->finish(&row);
    if (row.out != to) fh_cpu_narrow(&same, to, out->column / out->size, results, row.columns);
  }
}

static void finish_columns(const fh_gemm_job *job, const block *of, int64_t row, int64_t rows,
                           int64_t column, int64_t columns, const float *sums,
                           fh_gemm_scratch *scratch) {
  const fh_gemm_matrix *out = &job->operands[FH_GEMM_OUT], *addend = &job->operands[FH_GEMM_ADDEND];
  const fh_gemm_ending ending = {
      .rows = rows,
      .columns = columns,
      .sums = sums,
      .sums_row = of->sums_row,
      .alpha = job->params.alpha,
      .beta = job->params.beta,
      .out = address_in(job, of, FH_GEMM_OUT, row, column),
      .addend = address_in(job, of, FH_GEMM_ADDEND, row, column),
      .row_scale = address_in(job, of, FH_GEMM_ROW_SCALE, row, 0),
      .column_scale = address_in(job, of, FH_GEMM_COLUMN_SCALE, 0, column),
      .out_row = out->row,
      .addend_row = addend->row,
      .row_scale_row = job->operands[FH_GEMM_ROW_SCALE].row,
      .out_dtype = out->dtype,
      .addend_dtype = addend->dtype,
      .addend_repeats = addend->data && addend->column == 0,
  };
  if (has_dense_rows(out) && (ending.addend_repeats || has_dense_rows(addend)) &&
      has_dense_rows(&job->operands[FH_GEMM_COLUMN_SCALE])) {
    job->kernels->finish(&ending);
  } else {
    finish_strided(job, ending, scratch->staged);
  }
}

// Turns the sums for some of a block's rows into outputs.
static void finish(const fh_gemm_job *job, const block *of, int64_t row, int64_t rows,
                   const float *sums, fh_gemm_scratch *scratch) {
  const int64_t run = out_run(job), end = of->column + of->columns;
  for (int64_t column = of->column, count; column < end; column += count, sums += count) {
    count = run ? fh_min(end - column, run - column % run) : end - column;
    finish_columns(job, of, row, rows, column, count, sums, scratch);
  }
}

static fh_gemm_slab band_of(const fh_gemm_job *job, fh_gemm_slab a, int64_t first) {
  const fh_gemm_matrix *matrix = &job->operands[FH_GEMM_A];
  const int64_t rows = matrix->column == matrix->size ? FH_GEMM_STRIP_ROWS : FH_GEMM_BAND_ROWS;
  if (a.data) a.data += first * matrix->row;
  a.line += first;
  a.lines = fh_min(rows, a.lines - first);
  return a;
}

static fh_gemm_lookahead rows_ahead(const fh_gemm_job *job, const block *of, int operand,
                                    int64_t first, int64_t rows) {
  const fh_gemm_slab slab = {.data = address_in(job, of, operand, of->row + first, of->column),
                             .lines = rows,
                             .segments = 1,
                             .depth = of->columns};
  return fh_gemm_lookahead_for(&job->operands[operand], &slab);
}

static fh_gemm_lookahead b_ahead(const fh_gemm_job *job, const fh_gemm_slab *b) {
  const fh_gemm_source *source = job->source;
  if (!source || !source->locate || !b->data) {
    return fh_gemm_lookahead_for(&job->operands[FH_GEMM_B], b);
  }
  const fh_gemm_reading reading =
      source->along_k ? (fh_gemm_reading){b->data, b->line, b->lines, b->k, b->segments * b->depth}
                      : (fh_gemm_reading){b->data, b->k, b->depth, b->line, b->lines};
  return source->locate(source->context, &reading);
}

// An output that fits the nearer caches is likely to be in them, and fetching it only costs time.
static int64_t bytes_ahead_per_sum(const fh_gemm_job *job) {
  enum { CACHED_BYTES = 4 << 20 };
  const int64_t bytes = job->operands[FH_GEMM_OUT].size + job->operands[FH_GEMM_ADDEND].size;
  return job->batches * job->rows * job->columns > CACHED_BYTES / bytes ? bytes : 0;
}

static void multiply_chunk(const fh_gemm_job *job, const block *of, const chunk *now,
                           const chunk *next, fh_gemm_scratch *scratch) {
  const bool finishes = now->is_last && job->parts == 1, keeps_sums = !(now->is_first && finishes);
  fh_gemm_strip strip;
  strip.sums_row = of->sums_row;
  strip.accumulates = !now->is_first;
  strip.ahead_per_sum = finishes ? bytes_ahead_per_sum(job) : 0;
  memset(strip.ahead, 0, sizeof strip.ahead);
  fh_gemm_prepare_b(job, &now->b, scratch, &strip);
  fh_gemm_slab band = band_of(job, now->a, 0);
  for (int64_t done = 0; done < of->rows;) {
    fh_gemm_prepare_a(job, &band, scratch, &strip);
    const int64_t band_end = done + band.lines;
    band = band_end < of->rows ? band_of(job, now->a, band_end) : band_of(job, next->a, 0);
    strip.ahead[FH_GEMM_AHEAD_A] = fh_gemm_lookahead_for(&job->operands[FH_GEMM_A], &band);
    for (; done < band_end; done += strip.rows) {
      if (!strip.ahead[FH_GEMM_AHEAD_B].end && of->rows - done <= B_LOOKAHEAD_ROWS) {
        strip.ahead[FH_GEMM_AHEAD_B] = b_ahead(job, &next->b);
      }
      strip.rows = fh_min(band_end - done, FH_GEMM_STRIP_ROWS);
      strip.sums = of->sums + (keeps_sums ? done * of->sums_row : 0);
      if (finishes) {
        strip.ahead[FH_GEMM_AHEAD_ADDEND] = rows_ahead(job, of, FH_GEMM_ADDEND, done, strip.rows);
        strip.ahead[FH_GEMM_AHEAD_OUT] = rows_ahead(job, of, FH_GEMM_OUT, done, strip.rows);
      }
      job->engine->multiply(&strip);
      if (finishes) finish(job, of, of->row + done, strip.rows, strip.sums, scratch);
      if (done + strip.rows < band_end) strip.a += strip.rows * strip.a_row;
    }
  }
}

static void clear_sums(const block *of, int64_t rows) {
  for (int64_t row = 0; row < rows; row++) {
    memset(of->sums + row * of->sums_row, 0,
           fh_round_up(of->columns, FH_GEMM_MAX_LANES) * sizeof(float));
  }
}

static void stream_segment(const fh_gemm_job *job, const block *of, const char *a, int64_t a_row,
                           const char *b, int64_t depth) {
  const fh_gemm_matrix *matrix = &job->operands[FH_GEMM_B];
  job->stream(&(fh_gemm_stream){
      .rows = of->rows,
      .columns = of->columns,
      .depth = depth,
      .a = a,
      .b = b,
      .a_row = a_row,
      .b_step = job->method == FH_GEMM_DOTTED ? matrix->row : matrix->column,
      .sums = of->sums,
      .sums_row = of->sums_row,
  });
}

static void dot_segment(const fh_gemm_job *job, const block *of, const char *a, int64_t a_row,
                        const char *b, int64_t depth, fh_gemm_scratch *scratch) {
  const fh_gemm_matrix *matrix = &job->operands[FH_GEMM_B];
  const fh_dots dots = {
      .m = of->rows,
      .n = of->columns,
      .depth = depth,
      .x = {(float *)a, a_row / FH_GEMM_WORD_BYTES},
      .w = {b, matrix->row, matrix->dtype},
      .out = {scratch->b, job->block_columns},
  };
  job->dots->dots(&dots);
  for (int64_t row = 0; row < of->rows; row++) {
    job->kernels->add(of->sums + row * of->sums_row, fh_float_row(dots.out, row), of->columns);
  }
}

static void multiply_unpacked(const fh_gemm_job *job, const block *of, const chunk *now,
                              fh_gemm_scratch *scratch) {
  if (now->is_first) clear_sums(of, of->rows);
  fh_gemm_strip rows;
  fh_gemm_prepare_a(job, &now->a, scratch, &rows);
  for (int64_t i = 0; i < now->b.segments; i++) {
    const char *a = rows.a + i * rows.a_segment;
    const char *b = now->b.data + i * job->operands[FH_GEMM_B].segment;
    if (job->stream) {
      stream_segment(job, of, a, rows.a_row, b, now->b.depth);
    } else {
      dot_segment(job, of, a, rows.a_row, b, now->b.depth, scratch);
    }
  }
  if (now->is_last && job->parts == 1) finish(job, of, of->row, of->rows, of->sums, scratch);
}

static void finish_without_product(const fh_gemm_job *job, block of, fh_gemm_scratch *scratch) {
  of.sums_row = 0;
  clear_sums(&of, 1);
  finish(job, &of, of.row, of.rows, of.sums, scratch);
}

void fh_gemm_multiply_blocks(void *context, int64_t begin, int64_t end, void *scratch) {
  const fh_gemm_job *job = context;
  const int64_t tasks = fh_gemm_task_count(job);
  block blocks[2];
  find_block(job, begin, scratch, &blocks[begin % 2]);
  chunk now = find_chunk(job, &blocks[begin % 2], blocks[begin % 2].first_chunk);
  for (int64_t task = begin; task < end; task++) {
    // The task after the last is likely to be this thread's as well.
    block *const of = &blocks[task % 2], *const following = &blocks[(task + 1) % 2];
    if (task + 1 < tasks) find_block(job, task + 1, scratch, following);
    for (int64_t index = of->first_chunk; index < of->end_chunk; index++) {
      const chunk next = !now.is_last       ? find_chunk(job, of, index + 1)
                         : task + 1 < tasks ? find_chunk(job, following, following->first_chunk)
                                            : (chunk){0};
      if (job->segments == 0) {
        finish_without_product(job, *of, scratch);
      } else if (job->method != FH_GEMM_PACKED) {
        multiply_unpacked(job, of, &now, scratch);
      } else {
        multiply_chunk(job, of, &now, &next, scratch);
      }
      now = next;
    }
  }
}

void fh_gemm_multiply_small(void *context, int64_t begin, int64_t end, void *memory) {
  const fh_gemm_job *job = context;
  fh_gemm_scratch *scratch = memory;
  block of = {.columns = job->columns, .sums_row = job->block_columns};
  fh_gemm_slab a = {.lines = job->rows, .segments = job->segments, .depth = job->depth};
  fh_gemm_slab b = {.lines = job->columns, .segments = job->segments, .depth = job->depth};
  fh_gemm_strip strip = {.sums_row = of.sums_row};
  fh_cursor cursor;
  fh_cursor_seek(&cursor, &job->batch_axes, job->batch_axes.rank, begin);
  for (; begin < end; begin++, fh_cursor_next(&cursor, &job->batch_axes)) {
    batch_at(job, &cursor, &of.batch);
    a.data = of.batch.data[FH_GEMM_A];
    b.data = of.batch.data[FH_GEMM_B];
    fh_gemm_prepare_a(job, &a, scratch, &strip);
    fh_gemm_prepare_b(job, &b, scratch, &strip);
    const char *const rows = strip.a;
    for (int64_t row = 0; row < job->rows; row += FH_GEMM_STRIP_ROWS) {
      strip.rows = fh_min(job->rows - row, FH_GEMM_STRIP_ROWS);
      strip.a = rows + row * strip.a_row;
      strip.sums = scratch->sums + row * of.sums_row;
      job->engine->multiply(&strip);
    }
    finish(job, &of, 0, job->rows, scratch->sums, scratch);
  }
}

void fh_gemm_join_parts(void *context, int64_t begin, int64_t end, void *scratch) {
  const fh_gemm_job *job = context;
  const int64_t part_words = job->rows * job->part_sums_row;
  for (int64_t rows = 0; begin < end; begin += rows) {
    const int64_t batch = begin / job->rows, row = begin % job->rows;
    rows = fh_min(end - begin, job->rows - row);
    float *sums = job->part_sums + batch * job->parts * part_words + row * job->part_sums_row;
    for (int64_t part = 1; part < job->parts; part++) {
      job->kernels->add(sums, sums + part * part_words, rows * job->part_sums_row);
    }
    block of = {.sums_row = job->part_sums_row};
    find_batch(job, batch, &of.batch);
    for (; of.column < job->columns; of.column += of.columns) {
      of.columns = fh_min(job->columns - of.column, FH_GEMM_MAX_COLUMNS);
      finish(job, &of, row, rows, sums + of.column, scratch);
    }
  }
}
