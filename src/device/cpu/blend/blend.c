// Tasks share out the points. Many points add to one row, so for rows they share out the channels.
#include "prim/blend.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/blend/kernels/blend.h"
#include "device/cpu/driver.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"

FH_KERNEL_TABLES(fh_blend_kernels, fh_blend_kernel_sets);

enum { BLOCK_POINTS = 128, BLOCK_CHANNELS = 64 };

typedef struct {
  fh_blend_block whole;  // the first item of the batch
  int64_t row_count;
  int64_t blocks;  // in an item
  fh_blend_operand result;
} blending;

static fh_blend_block block_of(const blending *job, int64_t item, int64_t part) {
  fh_blend_block block = job->whole;
  const bool cuts_channels = job->result == FH_BLEND_ROWS;
  const int64_t point = cuts_channels ? 0 : part * BLOCK_POINTS;
  const int64_t channel = cuts_channels ? part * BLOCK_CHANNELS : 0;
  block.points += (item * block.count + point) * block.channels + channel;
  block.rows += item * job->row_count * block.channels + channel;
  block.weights += item * block.count + point;
  block.places += item * block.count + point;
  if (cuts_channels) {
    block.width = fh_min(BLOCK_CHANNELS, block.width - channel);
  } else {
    block.count = fh_min(BLOCK_POINTS, block.count - point);
  }
  return block;
}

static void clear_rows(const fh_blend_block *block, int64_t count) {
  const int64_t together = block->width == block->channels ? count : 1;
  for (int64_t row = 0; row < count; row += together) {
    memset(block->rows + row * block->channels, 0, together * block->width * sizeof(float));
  }
}

static void blend_blocks(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const blending *job = context;
  for (int64_t i = begin; i < end; i++) {
    const fh_blend_block block = block_of(job, i / job->blocks, i % job->blocks);
    if (job->result == FH_BLEND_ROWS) clear_rows(&block, job->row_count);
    fh_blend_kernel_sets[fh_cpu_isa()]->making[job->result](&block);
  }
}

static void run_blend(const fh_step *step, const fh_cpu_context *context) {
  void *data[FH_BLEND_OPERANDS];
  for (int i = 0; i < FH_BLEND_OPERANDS; i++) {
    data[i] = fh_view_data(fh_view_of(step, i), context->bases);
  }
  const fh_view *points = fh_view_of(step, FH_BLEND_POINTS);
  const int64_t count = points->shape[1], channels = points->shape[2];
  const int64_t taps = fh_view_of(step, FH_BLEND_PLACES)->shape[1];
  blending job = {
      {data[FH_BLEND_POINTS], data[FH_BLEND_ROWS], data[FH_BLEND_WEIGHTS], data[FH_BLEND_PLACES],
       count, channels, channels, taps, points->shape[0] * count},
      fh_view_of(step, FH_BLEND_ROWS)->shape[1],
      .result = ((const fh_blend_params *)step->params)->result};
  job.blocks = job.result == FH_BLEND_ROWS ? fh_ceil_div(channels, BLOCK_CHANNELS)
                                           : fh_ceil_div(count, BLOCK_POINTS);
  const double nanoseconds = (double)(count * taps) * (1 + 0.05 * (double)channels);
  fh_parallel_for(points->shape[0] * job.blocks, fh_grain_for(nanoseconds / (double)job.blocks),
                  blend_blocks, &job);
}

static bool declines(const fh_step *step) {
  return fh_view_of(step, FH_BLEND_POINTS)->dtype != ACL_FLOAT;
}

const fh_cpu_driver fh_cpu_blend = {run_blend, declines};
