// A task takes a block of tiles and some filters through the channels, a chunk at a time. The
// tiles' terms stay in the L2 cache while strips of filters are transformed and run across them, so
// neither is ever laid out whole. Only the chunks change a result's bits, and they follow the
// shape.
#include "device/cpu/convolution/winograd.h"

#include <stdatomic.h>

#include "base/arith.h"
#include "device/cpu/convolution/winograd_tiles.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"

FH_KERNEL_TABLES(fh_winograd_kernel_table, fh_winograd_kernels);
FH_KERNEL_TABLES(fh_unfold_kernel_table, fh_unfold_kernels);

enum {
  BATCH = FH_CONVOLUTION_BATCH,
  GROUP = FH_CONVOLUTION_GROUP,
  CHANNEL = FH_CONVOLUTION_CHANNEL,
  DEPTH = FH_CONVOLUTION_SPACE,
  HEIGHT,
  WIDTH,
  TERMS = FH_WINOGRAD_TERMS,
  TILES = FH_WINOGRAD_TILES,
  STRIP = FH_GEMM_STRIP_ROWS,
  PADDING = FH_WINOGRAD_PADDING,
  CHUNK = 128,
  UNFOLDED_CHANNELS = 16,
  MIN_BLOCK_FILTERS = 10 * STRIP,
};

typedef struct {
  float inputs[TERMS][CHUNK * TILES + PADDING];
  float filters[TERMS][STRIP * CHUNK + PADDING];
  float sums[TERMS][STRIP * TILES + PADDING];
  float windows[TERMS * UNFOLDED_CHANNELS][TILES + PADDING];
} task_memory;
_Static_assert(sizeof(task_memory) <= FH_SCRATCH_BYTES, "a task's buffers must fit");

typedef struct {
  const fh_view *image, *weight, *out, *bias;
  char *const *bases;
  fh_unfolding windows;
  int64_t tiles, chunk, tile_blocks, block_filters, filter_blocks;
  const fh_winograd_kernel_table *kernels;
  atomic_bool is_spoilt;
} job;

typedef struct {
  int64_t group, tile, tiles, filter, end_filter, channel, channels;
} block;

// Each block of filters transforms the tiles again, so there are only enough to share the work.
static int64_t cut(job *j) {
  enum { TASKS_PER_THREAD = 4 };
  const int64_t channels = j->image->shape[CHANNEL], filters = j->out->shape[CHANNEL];
  j->chunk = fh_round_up(fh_ceil_div(channels, fh_ceil_div(channels, CHUNK)), UNFOLDED_CHANNELS);
  j->tile_blocks = fh_ceil_div(j->tiles, TILES);
  const int64_t blocks = j->out->shape[GROUP] * j->tile_blocks, threads = fh_thread_count();
  int64_t shares = 1;
  while (blocks * shares % threads != 0 && blocks * shares < TASKS_PER_THREAD * threads &&
         (shares + 1) * MIN_BLOCK_FILTERS <= filters) {
    shares++;
  }
  j->block_filters = fh_round_up(fh_ceil_div(filters, shares), STRIP);
  j->filter_blocks = fh_ceil_div(filters, j->block_filters);
  return blocks * j->filter_blocks;
}

static float *element(const job *j, const fh_view *view, int64_t offset) {
  return (float *)fh_view_data(view, j->bases) + offset;
}

static fh_winograd_run *list_runs(const job *j, const block *b, fh_winograd_run *run) {
  const int64_t down = j->windows.axes[1].outputs, across = j->windows.axes[2].outputs;
  const int64_t *shape = j->out->shape, *stride = j->out->stride;
  for (int64_t done = 0, count; done < b->tiles; done += count) {
    const int64_t x = (b->tile + done) % across, row = (b->tile + done) / across, y = row % down;
    count = fh_min(b->tiles - done, across - x);
    *run++ = (fh_winograd_run){done, row / down * stride[BATCH] + 2 * (y * stride[HEIGHT] + x),
                               fh_min(2 * count, shape[WIDTH] - 2 * x),
                               fh_min(2, shape[HEIGHT] - 2 * y)};
  }
  return run;
}

static void transform_tiles(const job *j, const block *b, task_memory *memory) {
  const int64_t *stride = j->image->stride, row = FH_COUNT_OF(memory->windows[0]);
  fh_unfolding windows = j->windows;
  for (int64_t done = 0; done < b->channels; done += windows.channels) {
    windows.channels = fh_min(b->channels - done, UNFOLDED_CHANNELS);
    const int64_t offset = b->group * stride[GROUP] + (b->channel + done) * stride[CHANNEL];
    fh_unfold_kernels[fh_cpu_isa()]->unfold(
        &windows,
        &(fh_gemm_reading){(char *)element(j, j->image, offset), 0, TERMS * windows.channels,
                           b->tile, b->tiles, (char *)memory->windows, sizeof memory->windows[0]});
    j->kernels->from_windows(
        (fh_winograd_rows){memory->inputs[0] + done * TILES, FH_COUNT_OF(memory->inputs[0]), TILES},
        (fh_winograd_rows){memory->windows[0], windows.channels * row, row}, windows.channels,
        b->tiles);
  }
}

static fh_winograd_filters strip_at(const job *j, const block *b, int64_t filter) {
  return fh_winograd_filters_at(j->weight, j->bases, b->group, filter,
                                fh_min(b->end_filter - filter, STRIP), b->channel, b->channels);
}

static fh_gemm_lookahead runs_ahead(const float *first, int64_t length, int64_t stride,
                                    int64_t count) {
  const int64_t size = sizeof(float);
  return (fh_gemm_lookahead){(uintptr_t)first, (uintptr_t)first + length * size, length * size,
                             stride * size, count - 1};
}

static fh_gemm_lookahead filters_ahead(const fh_winograd_filters *f) {
  if (f->channel != 1) return runs_ahead(f->data, f->channels * f->channel, f->filter, f->filters);
  const float *lowest = f->data + 2 * (fh_min(f->tap_row, 0) + fh_min(f->tap, 0));
  return runs_ahead(lowest, f->channels, fh_abs(f->tap), 9 * f->filters);
}

static void read_bias(const job *j, const block *b, int64_t filter, int64_t count, float *to) {
  for (int64_t i = 0; i < count; i++) {
    const fh_view *bias = j->bias;
    to[i] =
        bias ? *element(j, bias, b->group * bias->stride[0] + (filter + i) * bias->stride[1]) : 0;
  }
}

static bool convolve_chunk(const job *j, const block *b, fh_winograd_outputs outputs,
                           task_memory *memory) {
  const fh_winograd_rows terms = {memory->filters[0], FH_COUNT_OF(memory->filters[0]), CHUNK};
  const fh_winograd_rows inputs = {memory->inputs[0], FH_COUNT_OF(memory->inputs[0]), TILES};
  const fh_winograd_rows sums = {memory->sums[0], FH_COUNT_OF(memory->sums[0]), TILES};
  const fh_winograd_run *first = outputs.runs, *last = outputs.runs_end - 1;
  const int64_t span = last->offset + outputs.row + last->columns - first->offset;
  float bias[STRIP];
  outputs.bias = b->channel == 0 ? bias : NULL;
  transform_tiles(j, b, memory);
  for (int64_t filter = b->filter; filter < b->end_filter; filter += STRIP) {
    const fh_winograd_filters filters = strip_at(j, b, filter);
    outputs.out = element(j, j->out, b->group * j->out->stride[GROUP] + filter * outputs.plane);
    outputs.planes = filters.filters;
    fh_gemm_strip strip = {filters.filters, b->tiles, .steps = b->channels};
    if (filter + STRIP < b->end_filter) {
      const fh_winograd_filters next = strip_at(j, b, filter + STRIP);
      strip.ahead[FH_GEMM_AHEAD_A] = filters_ahead(&next);
    }
    if (span < outputs.plane) {  // The block lies in one image.
      strip.ahead[FH_GEMM_AHEAD_OUT] =
          runs_ahead(outputs.out + first->offset, span, outputs.plane, outputs.planes);
    }
    j->kernels->from_filters(terms, &filters);
    fh_winograd_multiply(&strip, terms, inputs, sums);
    read_bias(j, b, filter, filters.filters, bias);
    if (!j->kernels->to_outputs(&outputs, sums)) return false;
  }
  return true;
}

static void convolve_blocks(void *context, int64_t begin, int64_t end, void *scratch) {
  job *j = context;
  const int64_t channels = j->image->shape[CHANNEL];
  for (; begin < end; begin++) {
    block b = {.group = begin / j->tile_blocks / j->filter_blocks,
               .tile = begin % j->tile_blocks * TILES,
               .filter = begin / j->tile_blocks % j->filter_blocks * j->block_filters};
    b.tiles = fh_min(j->tiles - b.tile, TILES);
    b.end_filter = fh_min(b.filter + j->block_filters, j->out->shape[CHANNEL]);
    fh_winograd_run runs[TILES];
    const fh_winograd_outputs outputs = {.plane = j->out->stride[CHANNEL],
                                         .row = j->out->stride[HEIGHT],
                                         .tiles = b.tiles,
                                         .runs = runs,
                                         .runs_end = list_runs(j, &b, runs)};
    for (; b.channel < channels && !j->is_spoilt; b.channel += j->chunk) {
      b.channels = fh_min(channels - b.channel, j->chunk);
      if (!convolve_chunk(j, &b, outputs, scratch)) j->is_spoilt = true;
    }
  }
}

bool fh_cpu_try_winograd(const fh_step *step, const fh_cpu_context *context) {
  job j = {fh_view_of(step, FH_CONVOLUTION_IMAGE),
           fh_view_of(step, FH_CONVOLUTION_WEIGHT),
           fh_view_of(step, FH_CONVOLUTION_OUT),
           fh_optional_view(step, FH_CONVOLUTION_BIAS),
           context->bases,
           .kernels = fh_winograd_kernels[fh_cpu_isa()]};
  if (!fh_winograd_suits(step)) return false;
  const fh_sliding *axes = ((const fh_convolution_params *)step->params)->axes;
  j.windows = fh_winograd_windows(j.image, j.out, 4, axes[1].before, axes[2].before);
  j.tiles = fh_winograd_tiles(j.out);
  fh_parallel_for(cut(&j), 1, convolve_blocks, &j);
  return !j.is_spoilt;
}
