// The weight's gradient. A task takes a block of channels and filters through a part of the tiles,
// a chunk at a time. The chunk's terms stay in the L2 cache while strips of filters run across
// them. Only the parts and chunks change a result's bits, and they follow the shape.
#include "device/cpu/convolution/kernels/winograd_weight.h"

#include <stdatomic.h>
#include <string.h>

#include "base/arith.h"
#include "device/cpu/convolution/winograd.h"
#include "device/cpu/convolution/winograd_tiles.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"
#include "device/cpu/scratch.h"

FH_KERNEL_TABLES(fh_winograd_weight_kernel_table, fh_winograd_weight_kernels);
FH_KERNEL_TABLES(fh_unfold_kernel_table, fh_unfold_kernels);

enum {
  BATCH = FH_CONVOLUTION_BATCH,
  GROUP = FH_CONVOLUTION_GROUP,
  CHANNEL = FH_CONVOLUTION_CHANNEL,
  DEPTH = FH_CONVOLUTION_SPACE,
  HEIGHT,
  WIDTH,
  TERMS = FH_WINOGRAD_TERMS,
  CHANNELS = FH_WINOGRAD_CHANNELS,
  STRIP = FH_GEMM_STRIP_ROWS,
  PADDING = FH_WINOGRAD_PADDING,
  CHUNK = 128,
  FILTERS = 22 * STRIP,  // in a block, at most
  TILE_OUTPUTS = 4,
  // A small weight has too few blocks to share out, so its tiles are cut into parts.
  WANTED_TASKS = 16,
  MIN_PART_CHUNKS = 3,
};

typedef struct {
  float inputs[TERMS][CHUNK * CHANNELS + PADDING];
  float outputs[TERMS][STRIP * CHUNK + PADDING];
  float sums[TERMS][STRIP * CHANNELS + PADDING];
  float windows[TILE_OUTPUTS * STRIP][CHUNK + PADDING];
  fh_winograd_taps totals[FILTERS];
} task_memory;
_Static_assert(sizeof(task_memory) <= FH_SCRATCH_BYTES, "a task's buffers must fit");
_Static_assert(sizeof(fh_winograd_taps) * FILTERS * WANTED_TASKS <= FH_SHARED_SCRATCH_BYTES,
               "the parts' totals must fit");

typedef struct {
  const fh_view *image, *weight, *out;
  const fh_sliding *axes;
  char *const *bases;
  fh_winograd_taps *part_totals;  // block_filters for each task, if there are several parts
  fh_unfolding outputs;
  int64_t tiles, channel_blocks, block_filters, filter_blocks, parts;
  const fh_winograd_weight_kernel_table *kernels;
  atomic_bool is_spoilt;
} job;

typedef struct {
  int64_t group, channel, channels, filter, filters, tile, tiles;
} block;

// Returns the number of blocks.
static int64_t cut(job *j) {
  const int64_t filters = j->out->shape[CHANNEL];
  j->channel_blocks = fh_ceil_div(j->image->shape[CHANNEL], CHANNELS);
  j->block_filters = fh_round_up(fh_ceil_div(filters, fh_ceil_div(filters, FILTERS)), STRIP);
  j->filter_blocks = fh_ceil_div(filters, j->block_filters);
  const int64_t blocks = j->out->shape[GROUP] * j->channel_blocks * j->filter_blocks;
  j->parts = 1;
  while (2 * j->parts * blocks <= WANTED_TASKS &&
         2 * j->parts * MIN_PART_CHUNKS * CHUNK <= j->tiles) {
    j->parts *= 2;
  }
  return blocks;
}

static block block_at(const job *j, int64_t number) {
  block b = {.group = number / j->filter_blocks / j->channel_blocks,
             .channel = number / j->filter_blocks % j->channel_blocks * CHANNELS,
             .filter = number % j->filter_blocks * j->block_filters};
  b.channels = fh_min(j->image->shape[CHANNEL] - b.channel, CHANNELS);
  b.filters = fh_min(j->out->shape[CHANNEL] - b.filter, j->block_filters);
  return b;
}

static float *plane_of(const job *j, const fh_view *view, int64_t group, int64_t channel) {
  return (float *)fh_view_data(view, j->bases) + group * view->stride[GROUP] +
         channel * view->stride[CHANNEL];
}

static void transform_tiles(const job *j, const block *b, task_memory *memory) {
  const int64_t down = j->outputs.axes[1].outputs, across = j->outputs.axes[2].outputs;
  const int64_t *shape = j->image->shape, *stride = j->image->stride;
  fh_winograd_band band = {NULL,           b->channels,   stride[CHANNEL],
                           stride[HEIGHT], shape[HEIGHT], shape[WIDTH]};
  for (int64_t done = 0; done < b->tiles; done += band.tiles) {
    const int64_t x = (b->tile + done) % across, row = (b->tile + done) / across;
    band.planes = plane_of(j, j->image, b->group, b->channel) + row / down * stride[BATCH];
    band.y = 2 * (row % down) - j->axes[1].before;
    band.x = 2 * x - j->axes[2].before;
    band.tiles = fh_min(b->tiles - done, across - x);
    j->kernels->from_band((fh_winograd_rows){memory->inputs[0] + done * CHANNELS,
                                             FH_COUNT_OF(memory->inputs[0]), CHANNELS},
                          &band);
  }
}

static void add_chunk(const job *j, const block *b, fh_winograd_taps *totals, task_memory *memory) {
  const fh_winograd_rows inputs = {memory->inputs[0], FH_COUNT_OF(memory->inputs[0]), CHANNELS};
  const fh_winograd_rows terms = {memory->outputs[0], FH_COUNT_OF(memory->outputs[0]), CHUNK};
  const fh_winograd_rows sums = {memory->sums[0], FH_COUNT_OF(memory->sums[0]), CHANNELS};
  const int64_t row = FH_COUNT_OF(memory->windows[0]);
  fh_unfolding outputs = j->outputs;
  transform_tiles(j, b, memory);
  for (int64_t done = 0; done < b->filters; done += STRIP) {
    const int64_t filters = outputs.channels = fh_min(b->filters - done, STRIP);
    fh_unfold_kernels[fh_cpu_isa()]->unfold(
        &outputs, &(fh_gemm_reading){(char *)plane_of(j, j->out, b->group, b->filter + done), 0,
                                     TILE_OUTPUTS * filters, b->tile, b->tiles,
                                     (char *)memory->windows, sizeof memory->windows[0]});
    j->kernels->from_outputs(terms, (fh_winograd_rows){memory->windows[0], filters * row, row},
                             filters, b->tiles);
    fh_winograd_multiply(&(fh_gemm_strip){filters, b->channels, .steps = b->tiles}, terms, inputs,
                         sums);
    j->kernels->add_taps(totals + done, sums, filters, b->channels);
  }
}

static void write_filters(job *j, const block *b, fh_winograd_taps *totals) {
  const fh_winograd_filters filters = fh_winograd_filters_at(
      j->weight, j->bases, b->group, b->filter, b->filters, b->channel, b->channels);
  if (!j->kernels->to_filters(&filters, totals, j->parts, j->block_filters)) j->is_spoilt = true;
}

static void sum_parts(void *context, int64_t begin, int64_t end, void *scratch) {
  job *j = context;
  task_memory *memory = scratch;
  for (; begin < end; begin++) {
    block b = block_at(j, begin / j->parts);
    fh_winograd_taps *totals =
        j->parts > 1 ? j->part_totals + begin * j->block_filters : memory->totals;
    memset(totals, 0, b.filters * sizeof *totals);
    const int64_t part = begin % j->parts, last = j->tiles * (part + 1) / j->parts;
    for (b.tile = j->tiles * part / j->parts; b.tile < last; b.tile += b.tiles) {
      b.tiles = fh_ceil_div(last - b.tile, fh_ceil_div(last - b.tile, CHUNK));
      add_chunk(j, &b, totals, memory);
    }
    if (j->parts == 1) write_filters(j, &b, totals);
  }
}

static void join_parts(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  job *j = context;
  for (; begin < end; begin++) {
    const block b = block_at(j, begin);
    write_filters(j, &b, j->part_totals + begin * j->parts * j->block_filters);
  }
}

bool fh_cpu_try_winograd_for_weight(const fh_step *step, const fh_cpu_context *context) {
  job j = {fh_view_of(step, FH_CONVOLUTION_IMAGE),
           fh_view_of(step, FH_CONVOLUTION_WEIGHT),
           fh_view_of(step, FH_CONVOLUTION_OUT),
           ((const fh_convolution_params *)step->params)->axes,
           context->bases,
           context->shared_scratch,
           .kernels = fh_winograd_weight_kernels[fh_cpu_isa()]};
  if (!fh_winograd_suits(step) || j.image->stride[WIDTH] != 1) return false;
  j.outputs = fh_winograd_windows(j.out, j.out, 2, 0, 0);
  j.tiles = fh_winograd_tiles(j.out);
  const int64_t blocks = cut(&j);
  fh_parallel_for(blocks * j.parts, 1, sum_parts, &j);
  if (j.parts > 1) fh_parallel_for(blocks, 1, join_parts, &j);
  return !j.is_spoilt;
}
