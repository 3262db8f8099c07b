#include "device/cpu/copy/copier.h"

#include "base/arith.h"
#include "device/cpu/isa.h"
#include "device/cpu/pool.h"

FH_KERNEL_TABLES(fh_copy_kernel_table, fh_copy_kernels);

enum {
  TILE_BYTES = 16 << 10,       // source and destination fit L1 together
  TRANSPOSED_ROW_BYTES = 256,  // a few cache lines in each direction
  SHORT_ROW = 8,               // fewer columns than this make a poor inner loop
  STREAMING_BYTES = 12 << 20,  // a result this large would be evicted before anyone read it
};

typedef struct {
  int64_t size, to, from;
} loop;

// Removes an axis from the nest; a negative one gives a loop of one turn.
static loop take_axis(fh_nest *nest, int axis) {
  if (axis < 0) return (loop){1, 0, 0};
  int64_t *to = nest->stride[FH_COPIER_TO], *from = nest->stride[FH_COPIER_FROM];
  const loop taken = {nest->shape[axis], to[axis], from[axis]};
  for (nest->rank--; axis < nest->rank; axis++) {
    nest->shape[axis] = nest->shape[axis + 1];
    to[axis] = to[axis + 1];
    from[axis] = from[axis + 1];
  }
  return taken;
}

// The axis along which the source is closer packed than `stride`, and closest of all; or -1.
static int closer_source_axis(const fh_nest *nest, int64_t stride) {
  int closest = -1;
  for (int axis = 0; axis < nest->rank; axis++) {
    const int64_t candidate = fh_abs(nest->stride[FH_COPIER_FROM][axis]);
    if (candidate == 0 || candidate >= stride) continue;
    closest = axis;
    stride = candidate;
  }
  return closest;
}

static fh_plane transposed(fh_plane p) {
  return (fh_plane){p.columns, p.rows, p.bytes, p.to_column, p.to_row, p.from_column, p.from_row};
}

// Whether the columns are too few to be the inner loop, and no kernel is made for them.
static bool has_poor_rows(const fh_plane *plane) {
  const bool repeats = plane->from_column == 0 && plane->to_row == plane->columns * plane->bytes;
  return plane->columns < SHORT_ROW && plane->rows > plane->columns && plane->bytes <= 8 &&
         !repeats && !fh_plane_weaves(plane);
}

// Columns follow the destination's memory order. Rows follow the source's, if that is another, and
// then the result is true.
static bool take_plane(fh_nest *nest, int width, fh_plane *plane) {
  int64_t bytes = width;
  loop columns = take_axis(nest, nest->rank - 1);
  if (columns.to == width && columns.from == width) {
    bytes *= columns.size;
    columns = take_axis(nest, nest->rank - 1);
  }
  const int across =
      bytes < TRANSPOSED_ROW_BYTES ? closer_source_axis(nest, fh_abs(columns.from)) : -1;
  const loop rows = take_axis(nest, across >= 0 ? across : nest->rank - 1);
  *plane = (fh_plane){rows.size, columns.size, bytes, rows.to, columns.to, rows.from, columns.from};
  const bool swap = has_poor_rows(plane);
  if (swap) *plane = transposed(*plane);
  return across >= 0 || swap;
}

static fh_plane_kernel *choose_kernel(const fh_plane *plane) {
  const fh_copy_kernel_table *kernels = fh_copy_kernels[fh_cpu_isa()];
  const int64_t bytes = plane->bytes;
  if (plane->to_column != bytes || bytes > 8 || (bytes & (bytes - 1))) return kernels->runs;
  if (plane->from_column == 0) return kernels->repeat;
  if (plane->from_column == -bytes) return kernels->reverse;
  return plane->from_row == bytes ? kernels->transpose : kernels->runs;
}

void fh_copy_matrix(char *to, const char *from, fh_plane matrix) {
  const int64_t width = matrix.bytes;
  if (matrix.to_column != width && matrix.to_row == width) matrix = transposed(matrix);
  if (matrix.to_column == width && matrix.from_column == width) {
    matrix = (fh_plane){1, matrix.rows, matrix.columns * width, .to_column = matrix.to_row,
                        .from_column = matrix.from_row};
  } else if (has_poor_rows(&matrix)) {
    matrix = transposed(matrix);
  }
  choose_kernel (&matrix)(to, from, &matrix);
}

static void cut_tiles(fh_copier *copier, bool two_dimensional) {
  const fh_plane *plane = &copier->plane;
  copier->tile_rows = plane->rows;
  copier->tile_columns = plane->columns;
  copier->tile_bytes = plane->bytes;
  copier->tile_count = fh_nest_count(&copier->outer);
  if (plane->rows * plane->columns * plane->bytes <= TILE_BYTES) return;

  copier->tile_bytes = fh_min(plane->bytes, TILE_BYTES);
  const int64_t runs = TILE_BYTES / copier->tile_bytes;
  const int64_t fewest_rows =
      two_dimensional ? fh_min(plane->rows, fh_min(64, TRANSPOSED_ROW_BYTES / plane->bytes)) : 1;
  copier->tile_columns = fh_min(plane->columns, runs / fewest_rows);
  copier->tile_rows = fh_min(plane->rows, runs / copier->tile_columns);
  copier->tile_count *= fh_ceil_div(plane->rows, copier->tile_rows) *
                        fh_ceil_div(plane->columns, copier->tile_columns) *
                        fh_ceil_div(plane->bytes, copier->tile_bytes);
}

void fh_copier_init(fh_copier *copier, const fh_nest *nest, int width, int64_t job_bytes) {
  fh_nest *outer = &copier->outer;
  fh_nest_init(outer, nest->rank, nest->shape);
  fh_nest_add(outer, nest->stride[FH_COPIER_TO], 1);
  fh_nest_add(outer, nest->stride[FH_COPIER_FROM], 1);
  fh_nest_sort(outer, FH_COPIER_TO);
  fh_nest_merge(outer);
  cut_tiles(copier, take_plane(outer, width, &copier->plane));
  copier->plane.stream = job_bytes >= STREAMING_BYTES;
  copier->kernel = choose_kernel(&copier->plane);
  const int64_t runs = copier->tile_rows * copier->tile_columns;
  copier->tile_nanoseconds =
      5 + (double)runs * (0.3 + (double)copier->tile_bytes * FH_COPY_NANOSECONDS_PER_BYTE);
}

void fh_copier_init_views(fh_copier *copier, const fh_view *to, const fh_view *from,
                          int64_t job_bytes) {
  const int width = fh_dtype_size(to->dtype);
  fh_nest nest;
  fh_nest_init(&nest, to->rank, to->shape);
  fh_nest_add(&nest, to->stride, width);
  fh_nest_add(&nest, from->stride, width);
  fh_copier_init(copier, &nest, width, job_bytes);
}

// A tile's place in its plane.
typedef struct {
  int64_t row, column, byte;
} corner;

// Returns the number of the plane.
static int64_t find_tile(const fh_copier *copier, int64_t tile, corner *at) {
  const fh_plane *plane = &copier->plane;
  const int64_t pieces = fh_ceil_div(plane->bytes, copier->tile_bytes);
  const int64_t across = fh_ceil_div(plane->columns, copier->tile_columns);
  const int64_t down = fh_ceil_div(plane->rows, copier->tile_rows);
  *at = (corner){.row = tile / pieces / across % down * copier->tile_rows,
                 .column = tile / pieces % across * copier->tile_columns,
                 .byte = tile % pieces * copier->tile_bytes};
  return tile / pieces / across / down;
}

// False when that was the plane's last tile.
static bool next_tile(const fh_copier *copier, corner *at) {
  if ((at->byte += copier->tile_bytes) < copier->plane.bytes) return true;
  at->byte = 0;
  if ((at->column += copier->tile_columns) < copier->plane.columns) return true;
  at->column = 0;
  if ((at->row += copier->tile_rows) < copier->plane.rows) return true;
  at->row = 0;
  return false;
}

void fh_copier_run(const fh_copier *copier, char *to, const char *from, int64_t begin,
                   int64_t end) {
  const fh_plane *plane = &copier->plane;
  if (copier->tile_count == 1) {
    copier->kernel(to, from, plane);
    return;
  }
  corner at;
  fh_cursor cursor;
  fh_cursor_seek(&cursor, &copier->outer, copier->outer.rank, find_tile(copier, begin, &at));
  fh_plane tile = *plane;
  for (int64_t i = begin; i < end; i++) {
    tile.rows = fh_min(copier->tile_rows, plane->rows - at.row);
    tile.columns = fh_min(copier->tile_columns, plane->columns - at.column);
    tile.bytes = fh_min(copier->tile_bytes, plane->bytes - at.byte);
    const int64_t to_offset = at.row * plane->to_row + at.column * plane->to_column;
    const int64_t from_offset = at.row * plane->from_row + at.column * plane->from_column;
    copier->kernel(to + cursor.offset[FH_COPIER_TO] + to_offset + at.byte,
                   from + cursor.offset[FH_COPIER_FROM] + from_offset + at.byte, &tile);
    if (!next_tile(copier, &at)) fh_cursor_next(&cursor, &copier->outer);
  }
}

void fh_copier_finish(const fh_copier *copier) {
  if (copier->plane.stream) fh_copy_kernels[fh_cpu_isa()]->fence();
}

static void copy_tiles(void *context, int64_t begin, int64_t end, void *scratch) {
  (void)scratch;
  const fh_copy_job *job = context;
  fh_copier_run(&job->copier, job->to, job->from, begin, end);
  fh_copier_finish(&job->copier);
}

void fh_copy_in_parallel(fh_copy_job *job) {
  fh_parallel_for(job->copier.tile_count, fh_grain_for(job->copier.tile_nanoseconds), copy_tiles,
                  job);
}
