// The image is read where it lies, a piece of a row at a time. The weight's gradient gives each
// block of channels to one task, so its sums keep one order.
#include "device/cpu/convolution/by_channel.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/convert/convert.h"
#include "device/cpu/convolution/kernels/by_channel.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/scratch.h"

FH_KERNEL_TABLES(fh_by_channel_kernel_table, fh_by_channel_kernels);

enum {
  BATCH = FH_CONVOLUTION_BATCH,
  GROUP = FH_CONVOLUTION_GROUP,
  WIDTH = FH_CONVOLUTION_WIDTH,
  HEIGHT = WIDTH - 1,
  BLOCK = FH_CHANNEL_BLOCK,
  MAX_TAPS = 1024,
  PIECE_COLUMNS = 64,
  FLUSHED_PIECES = 64,  // FP32 sums over this many pieces are added up in FP64
};

typedef struct {
  float sums[MAX_TAPS * BLOCK];
  double totals[MAX_TAPS * BLOCK];
} task_memory;
_Static_assert(sizeof(task_memory) <= FH_SCRATCH_BYTES, "a task's buffers must fit");

typedef struct {
  const fh_view *image, *weight, *out;
  const fh_convolution_params *params;
  char *const *bases;
  int64_t taps, blocks, row_pieces, pieces;
  float *filters;  // [block][the taps, and then the bias][BLOCK]
  const fh_by_channel_kernel_table *kernels;
} job;

bool fh_cpu_suits_by_channel(const fh_step *step) {
  const fh_view *image = fh_view_of(step, FH_CONVOLUTION_IMAGE);
  const fh_view *weight = fh_view_of(step, FH_CONVOLUTION_WEIGHT);
  const fh_view *out = fh_view_of(step, FH_CONVOLUTION_OUT);
  const int64_t taps = fh_convolution_area(weight);
  return image->stride[GROUP] == 1 && out->stride[GROUP] == 1 && taps <= MAX_TAPS &&
         fh_convolution_is_by_channel(image, weight, out, step->params) &&
         (taps + 1) * fh_round_up(image->shape[GROUP], BLOCK) <=
             FH_SHARED_SCRATCH_BYTES / (int64_t)sizeof(float);
}

static int64_t channels_in(const job *j, int64_t block) {
  return fh_min(j->image->shape[GROUP] - block * BLOCK, BLOCK);
}

static char *tap_address(const job *j, int64_t block, int64_t tap) {
  const int64_t *stride = j->weight->stride, columns = j->weight->shape[WIDTH];
  const int64_t offset =
      block * BLOCK * stride[0] + tap / columns * stride[HEIGHT] + tap % columns * stride[WIDTH];
  return fh_view_data(j->weight, j->bases) + offset * fh_dtype_size(j->weight->dtype);
}

// Describes a piece's first block of channels, and returns its first tap.
static int64_t find_piece(const job *j, int64_t piece, fh_channel_row *row) {
  const fh_view *image = j->image, *out = j->out;
  const fh_sliding down = j->params->axes[1];
  const int64_t size = fh_dtype_size(image->dtype), x = piece % j->row_pieces * PIECE_COLUMNS;
  const int64_t y = piece / j->row_pieces % out->shape[HEIGHT];
  const int64_t n = piece / j->row_pieces / out->shape[HEIGHT], top = y * down.stride - down.before;
  const int64_t first =
      fh_min(fh_max(fh_ceil_div(-top, down.dilation), 0), j->weight->shape[HEIGHT]);
  const int64_t end =
      fh_min(fh_ceil_div(image->shape[HEIGHT] - top, down.dilation), j->weight->shape[HEIGHT]);
  const int64_t place = end > first ? top + first * down.dilation : 0;
  *row = (fh_channel_row){
      .dtype = image->dtype,
      .image = fh_view_data(image, j->bases) +
               (n * image->stride[BATCH] + place * image->stride[HEIGHT]) * size,
      .width = image->shape[WIDTH],
      .image_step = image->stride[WIDTH] * size,
      .tap_row_step = end > first + 1 ? down.dilation * image->stride[HEIGHT] * size : 0,
      .tap_rows = end - first,
      .tap_columns = j->weight->shape[WIDTH],
      .sliding = j->params->axes[2],
      .out =
          fh_view_data(out, j->bases) + (n * out->stride[BATCH] + y * out->stride[HEIGHT]) * size,
      .begin = x,
      .end = fh_min(x + PIECE_COLUMNS, out->shape[WIDTH]),
      .out_step = out->stride[WIDTH] * size,
  };
  return first * row->tap_columns;
}

static fh_channel_row at_block(const job *j, fh_channel_row row, int64_t block) {
  const int64_t bytes = block * BLOCK * fh_dtype_size(row.dtype);
  row.channels = channels_in(j, block);
  row.image += bytes;
  row.out += bytes;
  return row;
}

static void lay_out_filters(const job *j, const fh_view *bias) {
  const fh_conversion widen = fh_cpu_conversion(ACL_FLOAT, j->weight->dtype);
  const fh_conversion widen_bias = fh_cpu_conversion(ACL_FLOAT, bias ? bias->dtype : ACL_FLOAT);
  memset(j->filters, 0, j->blocks * (j->taps + 1) * BLOCK * sizeof(float));
  float *to = j->filters;
  for (int64_t block = 0; block < j->blocks; block++, to += BLOCK) {
    const int64_t count = channels_in(j, block);
    for (int64_t tap = 0; tap < j->taps; tap++, to += BLOCK) {
      fh_cpu_widen(&widen, to, tap_address(j, block, tap), j->weight->stride[0], count);
    }
    if (!bias) continue;
    const int64_t offset = block * BLOCK * bias->stride[0] * widen_bias.from_size;
    fh_cpu_widen(&widen_bias, to, fh_view_data(bias, j->bases) + offset, bias->stride[0], count);
  }
}

static void convolve_pieces(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const job *j = context;
  for (; begin < end; begin++) {
    fh_channel_row whole;
    const int64_t first = find_piece(j, begin, &whole);
    for (int64_t block = 0; block < j->blocks; block++) {
      const fh_channel_row row = at_block(j, whole, block);
      const float *filters = j->filters + block * (j->taps + 1) * BLOCK;
      j->kernels->convolve(&row, filters + first * BLOCK, filters + j->taps * BLOCK);
    }
  }
}

static void correlate_blocks(void *context, int64_t begin, int64_t end, void *scratch) {
  const job *j = context;
  task_memory *memory = scratch;
  const fh_conversion narrow = fh_cpu_conversion(j->weight->dtype, ACL_DOUBLE);
  const int64_t count = j->taps * BLOCK;
  for (int64_t block = begin; block < end; block++) {
    memset(memory->totals, 0, count * sizeof(double));
    for (int64_t piece = 0; piece < j->pieces;) {
      memset(memory->sums, 0, count * sizeof(float));
      for (const int64_t last = fh_min(piece + FLUSHED_PIECES, j->pieces); piece < last; piece++) {
        fh_channel_row row;
        const int64_t first = find_piece(j, piece, &row);
        row = at_block(j, row, block);
        j->kernels->correlate(&row, memory->sums + first * BLOCK);
      }
      for (int64_t i = 0; i < count; i++) memory->totals[i] += memory->sums[i];
    }
    for (int64_t tap = 0; tap < j->taps; tap++) {
      fh_cpu_narrow(&narrow, tap_address(j, block, tap), j->weight->stride[0],
                    memory->totals + tap * BLOCK, channels_in(j, block));
    }
  }
}

void fh_cpu_by_channel(const fh_step *step, const fh_cpu_context *context) {
  job j = {fh_view_of(step, FH_CONVOLUTION_IMAGE),
           fh_view_of(step, FH_CONVOLUTION_WEIGHT),
           fh_view_of(step, FH_CONVOLUTION_OUT),
           step->params,
           context->bases,
           .filters = context->shared_scratch,
           fh_by_channel_kernels[fh_cpu_isa()]};
  const int64_t *shape = j.out->shape;
  j.taps = fh_convolution_area(j.weight);
  j.blocks = fh_ceil_div(shape[GROUP], BLOCK);
  j.row_pieces = fh_ceil_div(shape[WIDTH], PIECE_COLUMNS);
  j.pieces = shape[BATCH] * shape[HEIGHT] * j.row_pieces;
  const double nanoseconds = (double)(fh_min(shape[WIDTH], PIECE_COLUMNS) * (j.taps + 4));
  if (fh_convolution_finds_weight(step)) {
    return fh_parallel_for(j.blocks, fh_grain_for(nanoseconds * (double)j.pieces), correlate_blocks,
                           &j);
  }
  lay_out_filters(&j, fh_optional_view(step, FH_CONVOLUTION_BIAS));
  fh_parallel_for(j.pieces, fh_grain_for(nanoseconds * (double)j.blocks), convolve_pieces, &j);
}
