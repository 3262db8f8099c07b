// The compress and locate drivers. A first pass counts the true flags in each chunk of the mask,
// which tells every chunk where its results go; a second writes them.
#include "prim/mask.h"

#include <string.h>

#include "base/arith.h"
#include "device/cpu/driver.h"
#include "device/cpu/indexing/blocks.h"
#include "device/cpu/isa.h"
#include "device/cpu/mask/kernels/mask.h"
#include "device/cpu/pool.h"

FH_KERNEL_TABLES(fh_mask_kernel_table, fh_mask_kernels);

enum {
  CHUNK_BYTES = 32 << 10,  // of the source
  MAX_CHUNKS = 1 << 16,    // bounds the table of counts
  SEGMENT = 16 << 10,      // bounds the list of offsets
};

enum { IN_MASK, IN_SOURCE };

typedef struct {
  const fh_mask_kernel_table *kernels;
  const char *flags;
  fh_nest nest;  // in row-major order
  int64_t size, chunk, chunk_count;
  int64_t *true_before;  // for each chunk, and for the end
} mask_scan;

// Goes through a chunk in segments, none of which leaves its line.
typedef struct {
  fh_cursor cursor;
  int64_t column, left;
  fh_flag_line line;
} segments;

static void begin_segments(segments *at, const mask_scan *scan, int64_t chunk) {
  const int inner = scan->nest.rank - 1;
  const int64_t first = chunk * scan->chunk, length = scan->nest.shape[inner];
  fh_cursor_seek(&at->cursor, &scan->nest, inner, first / length);
  at->column = first % length;
  at->left = fh_min(scan->chunk, scan->size - first);
  at->line = (fh_flag_line){.stride = scan->nest.stride[IN_MASK][inner]};
}

static bool next_segment(segments *at, const mask_scan *scan) {
  const int64_t length = scan->nest.shape[scan->nest.rank - 1];
  at->left -= at->line.count;
  if (at->left == 0) return false;
  at->column += at->line.count;
  if (at->column == length) {
    at->column = 0;
    fh_cursor_next(&at->cursor, &scan->nest);
  }
  at->line.flags = scan->flags + at->cursor.offset[IN_MASK] + at->column * at->line.stride;
  at->line.count = fh_min(fh_min(SEGMENT, length - at->column), at->left);
  return true;
}

static void count_chunks(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const mask_scan *scan = context;
  for (int64_t chunk = begin; chunk < end; chunk++) {
    int64_t count = 0;
    segments at;
    for (begin_segments(&at, scan, chunk); next_segment(&at, scan);) {
      count += scan->kernels->count(&at.line);
    }
    scan->true_before[chunk + 1] = count;
  }
}

// Takes a scan whose nest is set, and returns the number of true flags.
static int64_t count_flags(mask_scan *scan, const fh_view *mask, int64_t bytes_per_flag,
                           const fh_cpu_context *context) {
  scan->kernels = fh_mask_kernels[fh_cpu_isa()];
  scan->flags = fh_view_data(mask, context->bases);
  scan->size = fh_view_count(mask);
  scan->chunk =
      fh_max(fh_ceil_div(CHUNK_BYTES, bytes_per_flag), fh_ceil_div(scan->size, MAX_CHUNKS));
  scan->chunk_count = fh_ceil_div(scan->size, scan->chunk);
  scan->true_before = context->shared_scratch;
  fh_parallel_for(scan->chunk_count, fh_grain_for(10 + 0.02 * (double)scan->chunk), count_chunks,
                  scan);
  scan->true_before[0] = 0;
  for (int64_t i = 0; i < scan->chunk_count; i++) scan->true_before[i + 1] += scan->true_before[i];
  return scan->true_before[scan->chunk_count];
}

static void report_count(const fh_cpu_context *context, const fh_view *mask, int64_t found,
                         int64_t wanted) {
  *context->fault =
      (fh_fault){.kind = FH_FAULT_COUNT, .slot = mask->slot, .value = found, .limit = wanted};
}

// For a step with a count. False if the result does not fit `axis` of `out`.
static bool write_count(const fh_cpu_context *context, const fh_view *count, int64_t found,
                        const fh_view *out, int axis) {
  const bool fits = found <= out->shape[axis];
  if (!fits) *context->fault = (fh_fault){FH_FAULT_ROOM, out->slot, 0, found, out->shape[axis]};
  __atomic_store_n((int64_t *)fh_view_data(count, context->bases), fits ? found : 0,
                   __ATOMIC_RELAXED);
  return fits;
}

typedef struct {
  mask_scan scan;
  fh_nest outer;  // the axes before the mask's, with a copier's operands
  fh_block_mover mover;
  char *to, *from;
  int64_t to_stride;
  bool packs;  // blocks are as small as elements, and dense in the output
} compress_job;

static void compress_chunk(const compress_job *job, char *to, char *from, int64_t chunk,
                           int64_t *offsets) {
  const mask_scan *scan = &job->scan;
  const int64_t from_stride = scan->nest.stride[IN_SOURCE][scan->nest.rank - 1];
  int64_t done = scan->true_before[chunk];
  const int64_t end = scan->true_before[chunk + 1];
  segments at;
  for (begin_segments(&at, scan, chunk); done < end && next_segment(&at, scan);) {
    fh_run_list blocks = {to + done * job->to_stride, job->to_stride,
                          from + at.cursor.offset[IN_SOURCE] + at.column * from_stride, offsets};
    if (job->packs) {
      done += scan->kernels->pack(blocks.plain, end - done, &at.line, blocks.indexed, from_stride,
                                  (int)job->to_stride);
    } else {
      blocks.count = scan->kernels->list(offsets, end - done, &at.line, from_stride);
      fh_move_blocks(&job->mover, &blocks, 0, job->mover.copier.tile_count);
      done += blocks.count;
    }
  }
}

static void compress_chunks(void *context, int64_t begin, int64_t end, void *scratch) {
  const compress_job *job = context;
  const int64_t chunk_count = job->scan.chunk_count;
  fh_cursor outer;
  fh_cursor_seek(&outer, &job->outer, job->outer.rank, begin / chunk_count);
  for (int64_t item = begin, chunk = begin % chunk_count; item < end; item++) {
    compress_chunk(job, job->to + outer.offset[FH_COPIER_TO],
                   job->from + outer.offset[FH_COPIER_FROM], chunk, scratch);
    if (++chunk < chunk_count) continue;
    chunk = 0;
    fh_cursor_next(&outer, &job->outer);
  }
  fh_copier_finish(&job->mover.copier);
}

static void run_compress(const fh_step *step, const fh_cpu_context *context) {
  const int axis = ((const fh_compress *)step->params)->axis;
  const fh_view *to = &step->operands[FH_COMPRESS_TO].view;
  const fh_view *from = &step->operands[FH_COMPRESS_FROM].view;
  const fh_view *mask = &step->operands[FH_COMPRESS_MASK].view;
  const int width = fh_dtype_size(to->dtype);
  fh_nest block;
  fh_nest_init(&block, to->rank - axis - 1, to->shape + axis + 1);
  fh_nest_add(&block, to->stride + axis + 1, width);
  fh_nest_add(&block, from->stride + axis + mask->rank, width);
  const int64_t block_bytes = fh_max(fh_nest_count(&block), 1) * width;

  compress_job job;
  fh_nest_init(&job.scan.nest, mask->rank, mask->shape);
  fh_nest_add(&job.scan.nest, mask->stride, 1);
  fh_nest_add(&job.scan.nest, from->stride + axis, width);
  fh_nest_merge(&job.scan.nest);
  const int64_t found = count_flags(&job.scan, mask, block_bytes, context);
  const fh_operand *count = &step->operands[FH_COMPRESS_COUNT];
  if (count->access) {
    if (!write_count(context, &count->view, found, to, axis)) return;
  } else if (found != to->shape[axis]) {
    report_count(context, mask, found, to->shape[axis]);
    return;
  }
  if (found == 0 || fh_view_count(to) == 0) return;

  fh_nest_init(&job.outer, axis, to->shape);
  fh_nest_add(&job.outer, to->stride, width);
  fh_nest_add(&job.outer, from->stride, width);
  fh_block_mover_init(&job.mover, &block, width, fh_view_count(to) * width, false);
  job.to = fh_view_data(to, context->bases);
  job.from = fh_view_data(from, context->bases);
  job.to_stride = to->stride[axis] * width;
  job.packs = fh_moves_elements(&job.mover) && job.to_stride == block_bytes;
  const double flag_nanoseconds = job.packs ? 0.2 : job.mover.nanoseconds;
  const int64_t flags = fh_min(job.scan.chunk, job.scan.size);
  fh_parallel_for(fh_nest_count(&job.outer) * job.scan.chunk_count,
                  fh_grain_for(10 + (double)flags * flag_nanoseconds), compress_chunks, &job);
}

typedef struct {
  char *data;
  int64_t row_pitch, column_pitch;  // in bytes
} rows;

typedef struct {
  mask_scan scan;
  rows to;
} locate_job;

static void set_place(rows to, int row, int64_t column, int64_t value) {
  memcpy(to.data + row * to.row_pitch + column * to.column_pitch, &value, sizeof value);
}

static void fill(rows to, int row, int64_t first, int64_t count, int64_t value) {
  for (int64_t i = 0; i < count; i++) set_place(to, row, first + i, value);
}

static void locate_chunks(void *context, int64_t begin, int64_t end, void *scratch) {
  const locate_job *job = context;
  const mask_scan *scan = &job->scan;
  const int inner = scan->nest.rank - 1;
  int64_t *columns = scratch;
  for (int64_t chunk = begin; chunk < end; chunk++) {
    int64_t done = scan->true_before[chunk];
    segments at;
    for (begin_segments(&at, scan, chunk); next_segment(&at, scan);) {
      const int64_t count =
          scan->kernels->list(columns, scan->true_before[chunk + 1] - done, &at.line, 1);
      const rows to = job->to;
      for (int64_t i = 0; i < count; i++) set_place(to, inner, done + i, at.column + columns[i]);
      for (int axis = 0; axis < inner; axis++) fill(to, axis, done, count, at.cursor.index[axis]);
      done += count;
    }
  }
}

// Returns the number of true flags.
static int64_t scan_alone(mask_scan *scan, const fh_view *mask, const fh_cpu_context *context) {
  fh_nest_init(&scan->nest, mask->rank, mask->shape);
  fh_nest_add(&scan->nest, mask->stride, 1);
  return count_flags(scan, mask, sizeof(int64_t), context);
}

static bool check_counts(const fh_step *step, int64_t columns, const fh_cpu_context *context) {
  bool columns_are_explained = ((const fh_locate *)step->params)->all_may_broadcast;
  for (int i = FH_LOCATE_FIRST_MASK; i < step->operand_count; i++) {
    mask_scan scan;
    const fh_view *mask = &step->operands[i].view;
    const int64_t found = scan_alone(&scan, mask, context);
    columns_are_explained |= found == columns;
    const bool is_last = i == step->operand_count - 1;
    if (found != columns && (found != 1 || (is_last && !columns_are_explained))) {
      report_count(context, mask, found, columns);
      return false;
    }
  }
  return true;
}

static void run_locate(const fh_step *step, const fh_cpu_context *context) {
  const fh_view *places = &step->operands[FH_LOCATE_PLACES].view;
  const fh_operand *count = &step->operands[FH_LOCATE_COUNT];
  const int64_t columns = places->shape[1], width = sizeof(int64_t);
  if (!count->access && (!check_counts(step, columns, context) || columns == 0)) return;
  locate_job job;
  job.to = (rows){fh_view_data(places, context->bases), places->stride[0] * width,
                  places->stride[1] * width};
  for (int i = FH_LOCATE_FIRST_MASK; i < step->operand_count; i++) {
    const fh_view *mask = &step->operands[i].view;
    const int64_t found = scan_alone(&job.scan, mask, context);
    if (count->access && !write_count(context, &count->view, found, places, 1)) return;
    if (((const fh_locate *)step->params)->packs) job.to.row_pitch = found * width;
    // Only if a racing writer has changed the mask.
    if (found > columns) return report_count(context, mask, found, columns);
    fh_parallel_for(job.scan.chunk_count, 1, locate_chunks, &job);
    for (int axis = 0; axis < mask->rank && found == 1 && !count->access; axis++) {
      int64_t only;
      memcpy(&only, job.to.data + axis * job.to.row_pitch, sizeof only);
      fill(job.to, axis, 0, columns, only);
    }
    job.to.data += mask->rank * job.to.row_pitch;
  }
}

const fh_cpu_driver fh_cpu_compress = {run_compress};
const fh_cpu_driver fh_cpu_locate = {run_locate};
