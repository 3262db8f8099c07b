// Each row of the output takes two passes through the cache. The first goes down: it folds the
// input's rows, and vectors lie along them. The second goes across, and its vectors lie along the
// channels if those come last, and otherwise along a group of rows that has been transposed. Where
// the channels come last and the boxes are small and flat, one pass does it all.
#include "prim/resample.h"

#include "base/arith.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/resample/kernels/resample.h"
#include "tensor/nest.h"

FH_KERNEL_TABLES(fh_resample_kernels, fh_resample_kernel_sets);

enum { DEPTH, HEIGHT, WIDTH };
enum { BATCH, CHANNELS, FIRST_SPATIAL, ROW_RANK = FH_RESAMPLE_RANK - 1 };

enum {
  TILE_ELEMENTS = 8192,
  NARROWEST_TILE = 8,
  LARGEST_SMALL_BOX = 16,
  // The odd size keeps the buffers out of each other's cache sets.
  BUFFER_ELEMENTS = NARROWEST_TILE * FH_RESAMPLE_MOST_CHANNELS + 11 * FH_RESAMPLE_ROWS,
};

typedef struct {
  float values[BUFFER_ELEMENTS];
  int32_t places[BUFFER_ELEMENTS];
} buffer;

typedef struct {
  buffer rows, columns, results;
} buffers;

_Static_assert(sizeof(buffers) <= FH_SCRATCH_BYTES, "the buffers are a thread's scratch memory");

typedef struct {
  const fh_resample_kernels *kernels;
  const fh_resample_params *params;
  const fh_view *input, *out, *places;
  char *input_data, *out_data, *place_data;
  const fh_resample_span *spans[FH_RESAMPLE_AXES];
  const float *weights[FH_RESAMPLE_AXES];
  fh_conversion narrowing;
  fh_nest rows;  // of the output: [N, C, D, H], where C is 1 if the channels come last
  int64_t row_count, rows_in_group;
  int64_t pixel;       // elements that lie together: the channels if they come last, or 1
  int64_t lanes;       // of the pass across
  int64_t tile_width;  // of the input, and of the output
  int64_t blocks;      // of `tile_width` in a row of the output
  bool has_one_pass;
  bool has_bare_rows;  // there is nothing to fold down, as in one dimension
} resampler;

// Some columns of the output, and the input's columns [low, high) that they need.
typedef struct {
  int64_t start, count, low, high;
} tile;

// Output rows that are made together.
typedef struct {
  fh_cursor first;
  int64_t count;
} group;

static fh_lines lines_of(const resampler *job, buffer *memory, int64_t line, int64_t pitch) {
  return (fh_lines){memory->values + line * pitch,
                    job->places ? memory->places + line * pitch : NULL, pitch};
}

// From the span of output position `first`.
static fh_source_axis axis_of(const resampler *job, int axis, int64_t first) {
  const fh_resample_axis *taps = &job->params->axes[axis];
  int64_t place_step = 1;
  for (int later = axis + 1; later <= WIDTH; later++) {
    place_step *= job->input->shape[FIRST_SPATIAL + later];
  }
  return (fh_source_axis){job->spans[axis] + first,
                          job->weights[axis],
                          taps->dilation,
                          taps->weight_step,
                          job->input->stride[FIRST_SPATIAL + axis],
                          place_step};
}

static const char *input_at(const resampler *job, const fh_cursor *row, int64_t column) {
  const int64_t at = row->offset[FH_RESAMPLE_INPUT] + column * job->pixel;
  return job->input_data + at * fh_dtype_size(job->input->dtype);
}

// Folds the input's columns [low, high) for `count` rows that lie in one slice of the output.
static void fold_slice(const resampler *job, fh_lines to, const fh_cursor *row, int64_t count,
                       int64_t low, int64_t high) {
  const fh_resample_pass pass = {job->params->fold, count, (high - low) * job->pixel,
                                 axis_of(job, HEIGHT, row->index[FIRST_SPATIAL + HEIGHT]),
                                 axis_of(job, DEPTH, row->index[FIRST_SPATIAL + DEPTH])};
  job->kernels->from_image(job->input->dtype, to, input_at(job, row, low), &pass);
}

// Where each row of a group lies in an operand, from `column`. The last stands in for any that the
// group lacks.
static void list_group(const resampler *job, const group *rows, int operand, char *data,
                       int64_t size, int64_t column, char **places) {
  const int axis = job->rows.rank - 1;
  const int64_t step = job->rows.stride[operand][axis] * size;
  if (rows->first.index[axis] + rows->count <= job->rows.shape[axis]) {
    char *first = data + (rows->first.offset[operand] + column) * size;
    for (int64_t i = 0; i < rows->count; i++) places[i] = first + i * step;
  } else {
    fh_cursor row = rows->first;
    for (int64_t i = 0; i < rows->count; i++, fh_cursor_next(&row, &job->rows)) {
      places[i] = data + (row.offset[operand] + column) * size;
    }
  }
  for (int64_t i = rows->count; i < FH_RESAMPLE_ROWS; i++) places[i] = places[i - 1];
}

// Returns a line of `lanes` for each of the input's columns [low, high).
static fh_lines fold_down(const resampler *job, buffers *memory, const group *rows, int64_t low,
                          int64_t high) {
  if (job->has_bare_rows) {
    char *starts[FH_RESAMPLE_ROWS];
    const fh_dtype dtype = job->input->dtype;
    list_group(job, rows, FH_RESAMPLE_INPUT, job->input_data, fh_dtype_size(dtype), low, starts);
    job->kernels->from_rows(dtype, memory->columns.values, (const char **)starts, high - low);
    return lines_of(job, &memory->columns, 0, job->lanes);
  }
  const int64_t pitch = fh_round_up(high - low, FH_RESAMPLE_ROWS);
  fh_cursor row = rows->first;
  for (int64_t done = 0, run; done < rows->count; done += run) {
    int64_t *height = &row.index[FIRST_SPATIAL + HEIGHT];
    run = fh_min(rows->count - done, job->rows.shape[FIRST_SPATIAL + HEIGHT] - *height);
    fold_slice(job, lines_of(job, &memory->rows, done, pitch), &row, run, low, high);
    *height += run - 1;  // which the input's offset does not depend on
    fh_cursor_next(&row, &job->rows);
  }
  if (job->params->channels_last) return lines_of(job, &memory->rows, 0, job->lanes);
  job->kernels->to_columns(memory->columns.values, memory->rows.values, pitch, high - low);
  if (job->places) {
    job->kernels->to_columns(memory->columns.places, memory->rows.places, pitch, high - low);
  }
  return lines_of(job, &memory->columns, 0, job->lanes);
}

static void fold_tile(const resampler *job, buffers *memory, const group *rows, tile part,
                      fh_lines to) {
  fh_resample_pass pass = {job->params->fold, part.count, job->lanes,
                           axis_of(job, WIDTH, part.start)};
  if (job->has_one_pass) {
    pass.outer = axis_of(job, HEIGHT, rows->first.index[FIRST_SPATIAL + HEIGHT]);
    job->kernels->from_image(job->input->dtype, to, input_at(job, &rows->first, 0), &pass);
    return;
  }
  if (part.high - part.low <= job->tile_width) {
    pass.origin = part.low;
    job->kernels->from_buffer(to, fold_down(job, memory, rows, part.low, part.high), &pass);
    return;
  }
  // One span, too wide for the buffers, goes a piece at a time.
  const fh_resample_span whole = *pass.inner.spans;
  const int64_t dilation = pass.inner.dilation, most = fh_ceil_div(job->tile_width, dilation);
  for (int64_t done = 0; done < whole.count; done += most) {
    const fh_resample_span piece = {whole.first + done * dilation, fh_min(most, whole.count - done),
                                    whole.weight + done * pass.inner.weight_step};
    const int64_t high = piece.first + (piece.count - 1) * dilation + 1;
    fh_resample_pass partial = pass;
    partial.inner.spans = &piece;
    partial.origin = piece.first;
    partial.resumes = done > 0;
    job->kernels->from_buffer(to, fold_down(job, memory, rows, piece.first, high), &partial);
  }
}

static char *out_at(const resampler *job, const fh_cursor *row, int64_t column) {
  const int64_t at = row->offset[FH_RESAMPLE_OUT] + column * job->pixel;
  return job->out_data + at * fh_dtype_size(job->out->dtype);
}

static char *place_at(const resampler *job, const fh_cursor *row, int64_t column) {
  if (!job->places) return NULL;
  return job->place_data + (row->offset[FH_RESAMPLE_PLACES] + column * job->pixel) * 4;
}

static void make_pixels(const resampler *job, buffers *memory, const group *rows, tile part) {
  char *out = out_at(job, &rows->first, part.start);
  const bool is_direct = job->out->dtype == ACL_FLOAT;
  const fh_lines to = {is_direct ? (void *)out : memory->results.values,
                       (int32_t *)place_at(job, &rows->first, part.start), job->lanes};
  fold_tile(job, memory, rows, part, to);
  if (!is_direct) fh_cpu_narrow(&job->narrowing, out, 1, to.values, part.count * job->lanes);
}

static void make_rows(const resampler *job, buffers *memory, const group *rows, tile part) {
  const fh_lines to = lines_of(job, &memory->results, 0, job->lanes);
  fold_tile(job, memory, rows, part, to);
  char *outs[FH_RESAMPLE_ROWS], *places[FH_RESAMPLE_ROWS];
  const fh_dtype dtype = job->out->dtype;
  list_group(job, rows, FH_RESAMPLE_OUT, job->out_data, fh_dtype_size(dtype), part.start, outs);
  job->kernels->to_rows(dtype, outs, rows->count, to.values, part.count);
  if (!to.places) return;
  list_group(job, rows, FH_RESAMPLE_PLACES, job->place_data, sizeof(int32_t), part.start, places);
  job->kernels->to_rows(ACL_FLOAT, places, rows->count, to.places, part.count);
}

// As many columns from `start` as the buffers have room for, and at least one.
static tile tile_from(const resampler *job, int64_t start, int64_t end) {
  if (job->has_one_pass) return (tile){start, end - start};
  tile part = {start};
  for (; start + part.count < end; part.count++) {
    const fh_resample_span span = job->spans[WIDTH][start + part.count];
    if (span.count == 0 && part.high - part.low <= job->tile_width) continue;
    const int64_t reach = span.first + (span.count - 1) * job->params->axes[WIDTH].dilation + 1;
    const int64_t low = part.high ? fh_min(part.low, span.first) : span.first;
    const int64_t high = fh_max(part.high, reach);
    if (high - low > job->tile_width && part.count > 0) break;
    part.low = low;
    part.high = high;
  }
  return part;
}

static void make_blocks(void *context, int64_t begin, int64_t end, void *scratch) {
  const resampler *job = context;
  const int64_t width = job->out->shape[FIRST_SPATIAL + WIDTH];
  tile part = {-1};
  for (int64_t item = begin; item < end; item++) {
    const int64_t first_row = item / job->blocks * job->rows_in_group;
    group rows;
    rows.count = fh_min(job->rows_in_group, job->row_count - first_row);
    fh_cursor_seek(&rows.first, &job->rows, job->rows.rank, first_row);
    const int64_t start = item % job->blocks * job->tile_width;
    const int64_t stop = fh_min(start + job->tile_width, width);
    for (int64_t column = start; column < stop; column += part.count) {
      if (part.start != column) part = tile_from(job, column, stop);
      (job->params->channels_last ? make_pixels : make_rows)(job, scratch, &rows, part);
    }
  }
}

static void list_rows(resampler *job) {
  const int64_t *in = job->input->stride;
  fh_nest_init(&job->rows, ROW_RANK, job->out->shape);
  if (job->params->channels_last) job->rows.shape[CHANNELS] = 1;
  fh_nest_add(&job->rows, (const int64_t[FH_MAX_RANK]){in[BATCH], in[CHANNELS]}, 1);
  fh_nest_add(&job->rows, job->out->stride, 1);
  if (job->places) fh_nest_add(&job->rows, job->places->stride, 1);
  job->row_count = fh_nest_count(&job->rows);
  job->has_bare_rows =
      job->params->first_axis == WIDTH && !job->params->channels_last && !job->places;
  if (job->has_bare_rows) fh_nest_merge(&job->rows);
}

static char *data_of(const fh_step *step, int operand, char *const *bases) {
  const fh_view *view = fh_optional_view(step, operand);
  return view ? fh_view_data(view, bases) : NULL;
}

static void run_resample(const fh_step *step, const fh_cpu_context *context) {
  const fh_resample_params *params = step->params;
  resampler job;
  job.kernels = fh_resample_kernel_sets[fh_cpu_isa()];
  job.params = params;
  job.input = fh_view_of(step, FH_RESAMPLE_INPUT);
  job.out = fh_view_of(step, FH_RESAMPLE_OUT);
  job.places = fh_optional_view(step, FH_RESAMPLE_PLACES);
  job.input_data = data_of(step, FH_RESAMPLE_INPUT, context->bases);
  job.out_data = data_of(step, FH_RESAMPLE_OUT, context->bases);
  job.place_data = data_of(step, FH_RESAMPLE_PLACES, context->bases);
  for (int axis = 0; axis < FH_RESAMPLE_AXES; axis++) {
    job.spans[axis] = (const void *)data_of(step, FH_RESAMPLE_SPANS + axis, context->bases);
    job.weights[axis] = (const void *)data_of(step, FH_RESAMPLE_WEIGHTS + axis, context->bases);
  }
  job.narrowing = fh_cpu_conversion(job.out->dtype, ACL_FLOAT);
  list_rows(&job);
  job.pixel = params->channels_last ? job.out->shape[CHANNELS] : 1;
  job.rows_in_group = params->channels_last ? 1 : FH_RESAMPLE_ROWS;
  job.lanes = job.pixel * job.rows_in_group;
  job.tile_width = fh_max(TILE_ELEMENTS / job.lanes, NARROWEST_TILE);
  job.has_one_pass =
      params->channels_last && params->first_axis > DEPTH &&
      params->axes[HEIGHT].most_taps * params->axes[WIDTH].most_taps <= LARGEST_SMALL_BOX;
  job.blocks = fh_ceil_div(job.out->shape[FIRST_SPATIAL + WIDTH], job.tile_width);

  const int64_t items = fh_ceil_div(job.row_count, job.rows_in_group) * job.blocks;
  const double elements = (double)(fh_view_count(job.input) + fh_view_count(job.out));
  fh_parallel_for(items, fh_grain_for(100 + 0.15 * elements / (double)items), make_blocks, &job);
}

static bool declines(const fh_step *step) {
  const fh_view *places = fh_optional_view(step, FH_RESAMPLE_PLACES);
  return !fh_dtype_in(fh_view_of(step, FH_RESAMPLE_OUT)->dtype, FH_FLOATS) ||
         (places && places->dtype != ACL_INT32);
}

const fh_cpu_driver fh_cpu_resample = {run_resample, declines};
