// The gather and scatter drivers. The plain view is walked a line at a time: a segment of indices
// becomes byte offsets in L1, and a block is moved at each offset.
#include "prim/indexing.h"

#include <stdatomic.h>

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/indexing/blocks.h"
#include "device/cpu/pool.h"
#include "device/cpu/streaming.h"

// The nest's operands are numbered as the step's.
enum {
  PLAIN = FH_INDEXING_PLAIN,
  INDEXED = FH_INDEXING_INDEXED,
  FIRST_INDEX = FH_INDEXING_FIRST_INDEX,
};

enum {
  SHORT_LINE = 6,
  SEGMENT = 2048,
  NEARBY_BYTES = 64 << 10,      // picks from no more than this need no prefetching
  SHARED_SEGMENT = 64 << 10,    // when every line has the same offsets, resolve more of them once
  OWNED_BLOCK_NANOSECONDS = 8,  // a cheaper block costs less to move than to assign to a thread
  MIN_COLUMNS = 64,             // fewer would have threads share cache lines
};

typedef struct {
  fh_nest nest;  // every axis that is not within a block, in bytes
  char *data[FIRST_INDEX + FH_MAX_RANK];
  fh_index_line lines[FH_MAX_RANK];
  bool lines_share_offsets, is_scattered;
  fh_repeated_kernel
      *move_lines;  // if neighbouring lines have the very same indices, and small blocks
  const fh_indexing_kernel_table *kernels;
  fh_block_mover mover;
  int split_axis, owner_count;
  atomic_bool met_bad_index;
} indexing_job;

// The part of a job that one task does.
typedef struct {
  indexing_job *job;
  const fh_nest *nest;
  char *const *data;
  int64_t first_tile, end_tile;
  int64_t first_owner, end_owner;  // equal when every block is its own
  int64_t *offsets;
} share;

static share whole_share(indexing_job *job, void *scratch) {
  return (share){job, &job->nest, job->data, 0, job->mover.copier.tile_count, .offsets = scratch};
}

// Blocks at different offsets are disjoint, so a hash of the offset can name the one thread that
// writes there.
static void move_owned_blocks(const share *task, const fh_run_list *blocks) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  for (int64_t i = 0; i < blocks->count; i++) {
    const uint64_t place = blocks->indexed - task->data[INDEXED] + blocks->offsets[i];
    const int64_t owner = (int64_t)((place * golden_ratio >> 32) * task->job->owner_count >> 32);
    if (owner < task->first_owner || owner >= task->end_owner) continue;
    fh_run_list one = {blocks->plain + i * blocks->plain_stride, 0, blocks->indexed,
                       &blocks->offsets[i], 1};
    fh_move_blocks(&task->job->mover, &one, task->first_tile, task->end_tile);
  }
}

// Adds to `offsets` what the indices that vary along the line pick, or what the others pick.
static bool resolve(const share *task, const fh_cursor *line, int64_t column, int64_t count,
                    bool varying, int64_t *offsets) {
  const indexing_job *job = task->job;
  bool good = true;
  for (int i = FIRST_INDEX; i < task->nest->operand_count; i++) {
    const fh_index_line *index = &job->lines[i - FIRST_INDEX];
    if ((index->stride != 0) != varying) continue;
    const char *first = task->data[i] + line->offset[i] + column * index->stride;
    good &= job->kernels->resolve(offsets, first, index, count);
  }
  return good;
}

// Part of a line or, with the job's `move_lines`, some whole ones.
typedef struct {
  int64_t column, count, lines;
} segment;

// Moves nothing, and returns false, if any index in the segment is bad.
static bool move_segment(const share *task, const fh_cursor *line, segment part, bool is_resolved) {
  const indexing_job *job = task->job;
  const int inner = task->nest->rank - 1;
  const int64_t *plain_stride = task->nest->stride[PLAIN],
                *indexed_stride = task->nest->stride[INDEXED];
  int64_t base = line->offset[INDEXED] + part.column * indexed_stride[inner];
  if (!resolve(task, line, part.column, 1, false, &base)) return false;
  if (!is_resolved) {
    job->kernels->ramp(task->offsets, indexed_stride[inner], part.count);
    if (!resolve(task, line, part.column, part.count, true, task->offsets)) return false;
  }
  fh_run_list blocks = {task->data[PLAIN] + line->offset[PLAIN] + part.column * plain_stride[inner],
                        plain_stride[inner],
                        task->data[INDEXED] + base,
                        task->offsets,
                        part.count,
                        .is_scattered = job->is_scattered};
  if (part.lines > 1) {
    blocks.bytes = job->mover.copier.plane.bytes;
    job->move_lines(
        &blocks, &(fh_repetition){part.lines, plain_stride[inner - 1], indexed_stride[inner - 1]});
  } else if (task->first_owner < task->end_owner) {
    move_owned_blocks(task, &blocks);
  } else {
    fh_move_blocks(&job->mover, &blocks, task->first_tile, task->end_tile);
  }
  return true;
}

static segment next_segment(const share *task, const fh_cursor *line, int64_t column,
                            int64_t left) {
  const int inner = task->nest->rank - 1;
  const int64_t length = task->nest->shape[inner];
  const int64_t longest = task->job->lines_share_offsets ? SHARED_SEGMENT : SEGMENT;
  segment part = {column, fh_min(fh_min(longest, length - column), left), 1};
  if (task->job->move_lines && part.count == length) {
    part.lines = fh_min(left / length, task->nest->shape[inner - 1] - line->index[inner - 1]);
  }
  return part;
}

static void walk(const share *task, int64_t begin, int64_t end) {
  indexing_job *job = task->job;
  const fh_nest *nest = task->nest;
  const int inner = nest->rank - 1;
  const int64_t length = nest->shape[inner];
  fh_cursor line;
  fh_cursor_seek(&line, nest, inner, begin / length);
  segment resolved = {0};
  for (int64_t column = begin % length; begin < end;) {
    segment part = next_segment(task, &line, column, end - begin);
    if (!move_segment(task, &line, part,
                      column == resolved.column && part.count <= resolved.count)) {
      job->met_bad_index = true;
      for (int64_t i = 0; i < part.count; i++)
        move_segment(task, &line, (segment){column + i, 1, 1}, false);
      part.lines = 1;
      resolved.count = 0;
    } else if (job->lines_share_offsets) {
      resolved = part;
    }
    begin += part.count * part.lines;
    column += part.count;
    if (column < length) continue;
    column = 0;
    if (part.lines > 1) {
      fh_cursor_seek(&line, nest, inner, begin / length);
    } else {
      fh_cursor_next(&line, nest);
    }
  }
  fh_copier_finish(&job->mover.copier);
}

// Four ways to share the work. All but the first give each destination to one thread, which visits
// its duplicates in order, and so suit a scatter.

static void walk_positions(void *context, int64_t begin, int64_t end, void *scratch) {
  const share task = whole_share(context, scratch);
  walk(&task, begin, end);
}

static void walk_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  share task = whole_share(context, scratch);
  task.first_tile = begin;
  task.end_tile = end;
  walk(&task, 0, fh_nest_count(task.nest));
}

static void walk_owners(void *context, int64_t begin, int64_t end, void *scratch) {
  share task = whole_share(context, scratch);
  task.first_owner = begin;
  task.end_owner = end;
  walk(&task, 0, fh_nest_count(task.nest));
}

static void walk_slab(void *context, int64_t begin, int64_t end, void *scratch) {
  const indexing_job *job = context;
  fh_nest slab = job->nest;
  slab.shape[job->split_axis] = end - begin;
  char *data[FIRST_INDEX + FH_MAX_RANK] = {0};
  for (int i = 0; i < slab.operand_count; i++) {
    data[i] = job->data[i] + begin * slab.stride[i][job->split_axis];
  }
  share task = whole_share(context, scratch);
  task.nest = &slab;
  task.data = data;
  walk(&task, 0, fh_nest_count(&slab));
}

static void bind_operands(indexing_job *job, const fh_step *step, char *const *bases) {
  const fh_indexing *indexing = step->params;
  const fh_view *plain = &step->operands[PLAIN].view, *indexed = &step->operands[INDEXED].view;
  const int width = fh_dtype_size(plain->dtype);
  int64_t stride[FH_MAX_RANK];
  for (int axis = 0; axis < plain->rank; axis++) {
    const int walked = indexing->walks[axis];
    stride[axis] = walked == FH_WALKS_NONE ? 0 : indexed->stride[walked];
  }
  fh_nest_init(&job->nest, plain->rank, plain->shape);
  fh_nest_add(&job->nest, plain->stride, width);
  fh_nest_add(&job->nest, stride, width);
  for (int i = 0; i < fh_index_count(step); i++) {
    const fh_view *index = &step->operands[FIRST_INDEX + i].view;
    for (int axis = 0; axis < plain->rank; axis++) {
      stride[axis] = index->shape[axis] > 1 ? index->stride[axis] : 0;
    }
    fh_nest_add(&job->nest, stride, fh_dtype_size(index->dtype));
    const int picked = indexing->picks[i];
    job->lines[i] = (fh_index_line){.limit = indexed->shape[picked],
                                    .picked_stride = indexed->stride[picked] * width,
                                    .is_wide = index->dtype == ACL_INT64,
                                    .wraps = indexing->wraps};
  }
  for (int i = 0; i < step->operand_count; i++) {
    job->data[i] = fh_view_data(&step->operands[i].view, bases);
  }
}

static bool indices_vary_along(const fh_nest *nest, int axis) {
  for (int i = FIRST_INDEX; i < nest->operand_count; i++) {
    if (nest->stride[i][axis] != 0) return true;
  }
  return false;
}

// Moves into `block` the walked axes that no index varies along, and that lie inside the indices'
// own in the memory order of either side.
static void take_block(indexing_job *job, fh_nest *block, bool scatters) {
  fh_nest *nest = &job->nest;
  int64_t plain_gap = INT64_MAX, picked_gap = INT64_MAX;
  for (int axis = 0; axis < nest->rank; axis++) {
    if (!indices_vary_along(nest, axis)) continue;
    plain_gap = fh_min(plain_gap, fh_abs(nest->stride[PLAIN][axis]));
  }
  for (int i = 0; i < nest->operand_count - FIRST_INDEX; i++) {
    if (job->lines[i].limit > 1)
      picked_gap = fh_min(picked_gap, fh_abs(job->lines[i].picked_stride));
  }
  for (int axis = 0; axis < nest->rank; axis++) {
    const int64_t plain = nest->stride[PLAIN][axis], indexed = nest->stride[INDEXED][axis];
    if (indexed == 0 || indices_vary_along(nest, axis)) continue;
    if (fh_abs(plain) >= plain_gap && fh_abs(indexed) >= picked_gap) continue;
    block->stride[FH_COPIER_TO][block->rank] = scatters ? indexed : plain;
    block->stride[FH_COPIER_FROM][block->rank] = scatters ? plain : indexed;
    block->shape[block->rank++] = nest->shape[axis];
    nest->shape[axis] = 1;
  }
}

// A few strided passes over a long axis cost less than setting up that many short lines. Lines that
// all have the same indices are set up only once, and so stay as they are.
static void lengthen_lines(fh_nest *nest) {
  const int inner = nest->rank - 1;
  if (inner == 0 || nest->shape[inner] > SHORT_LINE || nest->shape[inner - 1] <= SHORT_LINE ||
      !indices_vary_along(nest, inner - 1)) {
    return;
  }
  // Sorting by these stand-in strides exchanges the last two axes.
  int64_t order[FH_MAX_RANK] = {8, 7, 6, 5, 4, 3, 2, 1};
  order[inner - 1] = 0;
  fh_nest_sort(nest, fh_nest_add(nest, order, 1));
  nest->operand_count--;
}

// Reordering is safe in a scatter too: duplicates meet only along its one unwalked axis.
static void arrange_lines(indexing_job *job) {
  fh_nest *nest = &job->nest;
  fh_nest_sort(nest, INDEXED);
  fh_nest_sort(nest, PLAIN);
  fh_nest_merge(nest);
  lengthen_lines(nest);
  const int inner = nest->rank - 1;
  job->lines_share_offsets = inner > 0;
  job->is_scattered = false;
  for (int i = FIRST_INDEX; i < nest->operand_count; i++) {
    const int64_t *stride = nest->stride[i];
    fh_index_line *line = &job->lines[i - FIRST_INDEX];
    line->stride = stride[inner];
    job->is_scattered |=
        line->stride != 0 && line->limit * fh_abs(line->picked_stride) > NEARBY_BYTES;
    for (int axis = 0; axis < inner; axis++) {
      if (stride[inner] != 0 && stride[axis] != 0) job->lines_share_offsets = false;
    }
  }
}

static void prepare(indexing_job *job, const fh_step *step, char *const *bases) {
  const fh_scatter_mode mode = ((const fh_indexing *)step->params)->mode;
  const fh_view *plain = &step->operands[PLAIN].view;
  const int width = fh_dtype_size(plain->dtype);
  const bool scatters = step->prim == FH_PRIM_SCATTER;
  job->kernels = fh_cpu_indexing_kernels();
  atomic_init(&job->met_bad_index, false);
  bind_operands(job, step, bases);

  fh_nest block;
  fh_nest_init(&block, 0, NULL);
  block.operand_count = 2;
  if (mode == FH_SCATTER_REPLACE) take_block(job, &block, scatters);
  const int64_t moved = fh_view_count(plain) * width;
  const int64_t reached = fh_min(moved, fh_distinct_bytes(&step->operands[INDEXED].view));
  fh_block_mover_init(&job->mover, &block, width, (moved + reached) / 2, scatters);
  if (mode != FH_SCATTER_REPLACE) {
    job->mover.kernel = job->kernels->combine;
    job->mover.mode = mode;
    job->mover.dtype = plain->dtype;
  }
  arrange_lines(job);
  const bool repeats = job->nest.rank > 1 && !indices_vary_along(&job->nest, job->nest.rank - 2) &&
                       mode == FH_SCATTER_REPLACE && fh_moves_elements(&job->mover);
  job->move_lines = !repeats   ? NULL
                    : scatters ? job->kernels->scatter_lines
                               : job->kernels->gather_lines;
}

static void share_tiles(indexing_job *job, int64_t blocks) {
  const fh_copier *copier = &job->mover.copier;
  fh_parallel_for(copier->tile_count, fh_grain_for((double)blocks * copier->tile_nanoseconds),
                  walk_tiles, job);
}

static void run_gather(const fh_step *step, const fh_cpu_context *context) {
  indexing_job job;
  prepare(&job, step, context->bases);
  const int64_t blocks = fh_nest_count(&job.nest);
  if (job.mover.copier.tile_count > blocks) {
    share_tiles(&job, blocks);
  } else {
    fh_parallel_for(blocks, fh_grain_for(job.mover.nanoseconds), walk_positions, &job);
  }
  if (job.met_bad_index) fh_indexing_find_fault(step, context->bases, context->fault);
}

// The outermost walked axis that has a part for each thread, or -1.
static int find_split_axis(const fh_nest *nest, int threads) {
  for (int axis = 0; axis < nest->rank; axis++) {
    const int64_t part = axis == nest->rank - 1 ? MIN_COLUMNS : 1;
    if (nest->stride[INDEXED][axis] != 0 && nest->shape[axis] >= part * threads) return axis;
  }
  return -1;
}

static void share_scatter(indexing_job *job) {
  const int64_t blocks = fh_nest_count(&job->nest);
  const double nanoseconds = (double)blocks * job->mover.nanoseconds;
  const int threads =
      (int)fh_min(fh_thread_count(), (int64_t)(nanoseconds / FH_MIN_TASK_NANOSECONDS));
  job->split_axis = find_split_axis(&job->nest, threads);
  job->owner_count = threads;
  if (threads > 1 && job->split_axis >= 0) {
    const int64_t size = job->nest.shape[job->split_axis];
    // A slab of columns is a pass over every line, so there should be no more than threads.
    const int64_t grain = job->split_axis == job->nest.rank - 1
                              ? fh_round_up(size / threads, MIN_COLUMNS)
                              : fh_grain_for(nanoseconds / (double)size);
    fh_parallel_for(size, grain, walk_slab, job);
  } else if (threads > 1 && job->mover.copier.tile_count >= threads) {
    share_tiles(job, blocks);
  } else if (threads > 1 && job->mover.nanoseconds >= OWNED_BLOCK_NANOSECONDS) {
    fh_parallel_for(threads, 1, walk_owners, job);
  } else {
    fh_parallel_for(blocks, blocks, walk_positions, job);
  }
}

static void run_scatter(const fh_step *step, const fh_cpu_context *context) {
  indexing_job job;
  prepare(&job, step, context->bases);
  share_scatter(&job);
  if (job.met_bad_index) fh_indexing_find_fault(step, context->bases, context->fault);
}

const fh_cpu_driver fh_cpu_gather = {run_gather};
const fh_cpu_driver fh_cpu_scatter = {run_scatter};
