// Brings slabs of a product's factors into the form that its engine multiplies.
#include "base/arith.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/gemm/job.h"

enum {
  CACHE_LINE = 64,
  STAGED_BYTES = sizeof(((fh_gemm_scratch *)0)->staged),
  STAGED_ROW_BYTES = (FH_GEMM_MAX_DEPTH + FH_GEMM_PADDING) * FH_GEMM_WORD_BYTES,
};
_Static_assert(STAGED_ROW_BYTES *FH_GEMM_MAX_LANES <= STAGED_BYTES, "a square's lines must fit");

// Packed A has a row for each line, and packed B a row for each step.
typedef struct {
  bool rows_are_lines;
  char *data;
  int64_t row, panel;
} destination;

// One segment, from a matrix that is dense one way or the other.
static void pack_dense(const fh_gemm_job *job, const fh_gemm_matrix *from, int64_t lines,
                       int64_t depth, destination to) {
  const bool along_k = from->column == from->size && (depth > 1 || from->row != from->size);
  const fh_gemm_packing packing = {
      .from = from->data,
      .runs = along_k ? lines : depth,
      .run_stride = along_k ? from->row : from->column,
      .length = along_k ? depth : lines,
      .to = to.data,
      .to_row = to.row,
      .to_panel = to.panel,
  };
  job->engine->pack[from->dtype][along_k][along_k != to.rows_are_lines](&packing);
}

static void gather_lines(const fh_gemm_matrix *from, int64_t line, int64_t lines, int64_t depth,
                         char *to) {
  const fh_conversion same = fh_cpu_conversion(from->dtype, from->dtype);
  for (int64_t i = 0; i < lines; i++) {
    fh_cpu_widen(&same, to + i * STAGED_ROW_BYTES, from->data + (line + i) * from->row,
                 from->column / from->size, depth);
  }
}

static destination at_line(const fh_gemm_job *job, destination to, int64_t line) {
  const int64_t panel_columns = job->engine->panel_columns;
  to.data += to.rows_are_lines
                 ? line * to.row
                 : line / panel_columns * to.panel + line % panel_columns * FH_GEMM_WORD_BYTES;
  return to;
}

// Any other matrix is gathered into dense lines first, a few at a time.
static void pack_gathered(const fh_gemm_job *job, const fh_gemm_matrix *from,
                          const fh_gemm_slab *slab, float *buffer, destination to) {
  const fh_gemm_matrix staged = {(char *)buffer, from->dtype, from->size, STAGED_ROW_BYTES,
                                 from->size};
  for (int64_t line = 0; line < slab->lines; line += FH_GEMM_MAX_LANES) {
    const int64_t lines = fh_min(slab->lines - line, FH_GEMM_MAX_LANES);
    gather_lines(from, line, lines, slab->depth, staged.data);
    pack_dense(job, &staged, lines, slab->depth, at_line(job, to, line));
  }
}

// A source is read a panel at a time: into the panel itself, if its runs are rows of words.
static void pack_read(const fh_gemm_job *job, const char *origin, const fh_gemm_slab *slab,
                      float *buffer, destination to) {
  const fh_gemm_source *source = job->source;
  const int64_t size = fh_dtype_size(source->dtype), depth = slab->depth;
  const int64_t panel_columns = job->engine->panel_columns;
  const int64_t most = source->along_k ? fh_max(panel_columns, FH_GEMM_MAX_LANES) : panel_columns;
  const int64_t stride = source->along_k ? STAGED_BYTES / most : most * size;
  const fh_gemm_matrix staged = {(char *)buffer, source->dtype, size,
                                 source->along_k ? stride : size, source->along_k ? size : stride};
  for (int64_t line = 0; line < slab->lines; line += most) {
    const int64_t first = slab->line + line, lines = fh_min(slab->lines - line, most);
    const destination part = at_line(job, to, line);
    const bool is_direct = !source->along_k && size == FH_GEMM_WORD_BYTES;
    const fh_gemm_reading reading =
        source->along_k
            ? (fh_gemm_reading){origin, first, lines, slab->k, depth, staged.data, stride}
        : is_direct ? (fh_gemm_reading){origin, slab->k, depth, first, lines, part.data, part.row}
                    : (fh_gemm_reading){origin, slab->k, depth, first, lines, staged.data, stride};
    source->read(source->context, &reading);
    if (!is_direct) pack_dense(job, &staged, lines, depth, part);
  }
}

static bool fills_words(const fh_gemm_job *job, int64_t depth) {
  return fh_gemm_steps(job, depth) * job->engine->word_elements == depth;
}

// Segments are packed end to end, so each overwrites the padding of the one before.
static void pack(const fh_gemm_job *job, fh_gemm_matrix from, fh_gemm_slab slab,
                 fh_gemm_scratch *scratch, destination to) {
  const bool is_read = job->source && !to.rows_are_lines;
  if (!is_read && from.segment == slab.depth * from.column && fills_words(job, slab.depth)) {
    slab.depth *= slab.segments;
    slab.segments = 1;
  }
  const bool is_dense = from.row == from.size || from.column == from.size;
  const int64_t step_bytes = to.rows_are_lines ? FH_GEMM_WORD_BYTES : to.row;
  for (int64_t i = 0; i < slab.segments; i++) {
    if (from.data) from.data = (char *)slab.data + i * from.segment;
    if (is_read) {
      pack_read(job, from.data, &slab, scratch->staged, to);
    } else if (is_dense) {
      pack_dense(job, &from, slab.lines, slab.depth, to);
    } else {
      pack_gathered(job, &from, &slab, scratch->staged, to);
    }
    to.data += fh_gemm_steps(job, slab.depth) * step_bytes;
  }
}

static void round_words(const fh_gemm_job *job, float *words, int64_t bytes) {
  const int64_t count = bytes / FH_GEMM_WORD_BYTES;
  if (job->params.rounding == FH_GEMM_ROUND_TO_FP16) job->kernels->round_to_fp16(words, count);
  if (job->params.rounding == FH_GEMM_ROUND_TO_HF32) job->kernels->round_to_hf32(words, count);
}

static bool holds_words(const fh_gemm_job *job, const fh_gemm_matrix *matrix) {
  return matrix->data && matrix->dtype == job->engine->word_dtype &&
         job->params.rounding == FH_GEMM_EXACT;
}

// A strip of A meets each block of B once, so a copy rarely gains anything. The exception has rows
// that share their sets in the L1 cache, where they do not outlast the many panels that use them.
static bool a_serves_unpacked(const fh_gemm_job *job, const fh_gemm_slab *slab) {
  enum { ALIASING_BYTES = 2048, MANY_PANELS = 8 };
  const fh_gemm_matrix *a = &job->operands[FH_GEMM_A];
  const bool is_evicted = a->row % ALIASING_BYTES == 0 &&
                          job->block_columns >= (int64_t)MANY_PANELS * job->engine->panel_columns;
  return holds_words(job, a) && a->column == a->size && job->method == FH_GEMM_PACKED &&
         !is_evicted && fills_words(job, slab->depth);
}

void fh_gemm_prepare_a(const fh_gemm_job *job, const fh_gemm_slab *slab, fh_gemm_scratch *scratch,
                       fh_gemm_strip *strip) {
  const fh_gemm_matrix *a = &job->operands[FH_GEMM_A];
  const int64_t steps = fh_gemm_steps(job, slab->depth);
  if (a_serves_unpacked(job, slab)) {
    strip->a = slab->data;
    strip->a_row = a->row;
    strip->a_segment = a->segment;
    return;
  }
  strip->a = (const char *)scratch->a;
  strip->a_row =
      (fh_round_up(slab->segments * steps, FH_GEMM_PADDING) + FH_GEMM_PADDING) * FH_GEMM_WORD_BYTES;
  strip->a_segment = steps * FH_GEMM_WORD_BYTES;
  const int64_t panel_bytes = (int64_t)job->engine->panel_columns * FH_GEMM_WORD_BYTES;
  pack(job, *a, *slab, scratch, (destination){true, (char *)scratch->a, strip->a_row, panel_bytes});
  round_words(job, scratch->a, slab->lines * strip->a_row);
}

// Packing B pays unless it is nearly as compact as a panel already.
static bool b_serves_unpacked(const fh_gemm_job *job, const fh_gemm_slab *slab) {
  enum { COMPACT_STEP_BYTES = 512 };
  const fh_gemm_matrix *b = &job->operands[FH_GEMM_B];
  return !job->source && holds_words(job, b) && b->row == FH_GEMM_WORD_BYTES &&
         b->size == FH_GEMM_WORD_BYTES && slab->lines % job->engine->lanes == 0 &&
         fh_abs(b->column) <= COMPACT_STEP_BYTES;
}

void fh_gemm_prepare_b(const fh_gemm_job *job, const fh_gemm_slab *slab, fh_gemm_scratch *scratch,
                       fh_gemm_strip *strip) {
  const fh_gemm_matrix *b = &job->operands[FH_GEMM_B];
  const int64_t panel_columns = job->engine->panel_columns;
  strip->columns = slab->lines;
  strip->segments = slab->segments;
  strip->steps = fh_gemm_steps(job, slab->depth);
  if (b_serves_unpacked(job, slab)) {
    strip->b = slab->data;
    strip->b_panel = panel_columns * FH_GEMM_WORD_BYTES;
    strip->b_step = b->column;
    strip->b_segment = b->segment;
    return;
  }
  strip->b = (const char *)scratch->b;
  strip->b_step =
      fh_min(fh_round_up(slab->lines, FH_GEMM_MAX_LANES), panel_columns) * FH_GEMM_WORD_BYTES;
  strip->b_segment = strip->steps * strip->b_step;
  strip->b_panel = slab->segments * strip->b_segment + (FH_GEMM_PADDING + 1) * strip->b_step;
  pack(job, *b, *slab, scratch,
       (destination){false, (char *)scratch->b, strip->b_step, strip->b_panel});
  if (job->params.rounding != FH_GEMM_EXACT) {
    round_words(job, scratch->b, fh_ceil_div(slab->lines, panel_columns) * strip->b_panel);
  }
}

fh_gemm_lookahead fh_gemm_lookahead_for(const fh_gemm_matrix *matrix, const fh_gemm_slab *slab) {
  const bool along_k = matrix->column == matrix->size;
  if (!slab->data || (!along_k && matrix->row != matrix->size)) return (fh_gemm_lookahead){0};
  int64_t runs = along_k ? slab->lines : slab->depth;
  int64_t stride = along_k ? matrix->row : matrix->column;
  int64_t bytes = (along_k ? slab->depth : slab->lines) * matrix->size;
  if (stride >= 0 && stride <= bytes + CACHE_LINE) {
    bytes += (runs - 1) * stride;
    runs = slab->segments;
    stride = matrix->segment;
  }
  const uintptr_t start = (uintptr_t)slab->data;
  return (fh_gemm_lookahead){start & -CACHE_LINE, start + bytes, bytes, stride, runs - 1};
}
