#include "device/cpu/map/tiling.h"

// Against a transposed operand, a tile is this high, so that it uses whole cache lines both ways.
enum { TRANSPOSED_ROWS = 64 };

// Whether an operand is better walked down the rows' axis than along the last.
static bool is_transposed(int64_t row_stride, int64_t column_stride) {
  return row_stride != 0 && fh_abs(row_stride) < fh_abs(column_stride);
}

static void swap(int64_t *a, int64_t *b) {
  const int64_t kept = *a;
  *a = *b;
  *b = kept;
}

static void swap_axes(fh_nest *nest, int a, int b) {
  swap(&nest->shape[a], &nest->shape[b]);
  for (int i = 0; i < nest->operand_count; i++) swap(&nest->stride[i][a], &nest->stride[i][b]);
}

// The axis along which the first transposed operand is densest, or else the last but one.
static int row_axis(const fh_nest *nest) {
  const int last = nest->rank - 1;
  for (int i = 0; i < nest->operand_count; i++) {
    int densest = last;
    for (int axis = 0; axis < last; axis++) {
      if (is_transposed(nest->stride[i][axis], nest->stride[i][densest])) densest = axis;
    }
    if (densest != last) return densest;
  }
  return last - 1;
}

// The operands' axes, but for those of size 1.
static void gather_axes(fh_nest *nest, const fh_operand *operands, int count) {
  const fh_view *first = &operands[0].view;
  nest->operand_count = count;
  nest->rank = 0;
  for (int axis = 0; axis < first->rank; axis++) {
    if (first->shape[axis] == 1) continue;
    const int kept = nest->rank++;
    nest->shape[kept] = first->shape[axis];
    for (int i = 0; i < count; i++) nest->stride[i][kept] = operands[i].view.stride[axis];
  }
}

// Makes a nest of one axis a plane of one row.
static void add_row_axis(fh_nest *nest) {
  nest->rank = 2;
  nest->shape[1] = nest->shape[0];
  nest->shape[0] = 1;
  for (int i = 0; i < nest->operand_count; i++) {
    nest->stride[i][1] = nest->stride[i][0];
    nest->stride[i][0] = 0;
  }
}

void fh_map_choose_plane(fh_map_tiling *tiling, const fh_map_program *program,
                         const fh_operand *operands) {
  fh_nest *nest = &tiling->tiles;
  gather_axes(nest, operands, program->operand_count);
  if (nest->rank != 1) {
    fh_nest_sort(nest, program->input_count);
    fh_nest_merge(nest);
  }
  if (nest->rank == 1) add_row_axis(nest);
  if (nest->rank > 2) swap_axes(nest, row_axis(nest), nest->rank - 2);

  const int down = nest->rank - 2, across = nest->rank - 1;
  tiling->rows = nest->shape[down];
  tiling->columns = nest->shape[across];
  bool transposes = false;
  for (int i = 0; i < nest->operand_count; i++) {
    tiling->row_stride[i] = nest->stride[i][down];
    tiling->column_stride[i] = nest->stride[i][across];
    transposes |= is_transposed(nest->stride[i][down], nest->stride[i][across]);
  }
  tiling->transposes = transposes;
}

static void cut_axis(fh_nest *nest, int axis, int64_t length) {
  if (length == nest->shape[axis]) {
    nest->shape[axis] = 1;
    return;
  }
  nest->shape[axis] = fh_ceil_div(nest->shape[axis], length);
  for (int i = 0; i < nest->operand_count; i++) nest->stride[i][axis] *= length;
}

void fh_map_cut_tiles(fh_map_tiling *tiling, int64_t elements) {
  int64_t rows = 1, columns = fh_min(tiling->columns, elements);
  if (tiling->rows > 1) {
    if (columns < FH_MAP_SHORT_ROW) rows = fh_min(tiling->rows, elements / columns);
    if (rows < TRANSPOSED_ROWS && tiling->transposes) {
      rows = fh_min(tiling->rows, TRANSPOSED_ROWS);
      columns = fh_min(columns, elements / rows);
    }
  }
  tiling->tile_rows = rows;
  tiling->tile_columns = columns;
  cut_axis(&tiling->tiles, tiling->tiles.rank - 2, rows);
  cut_axis(&tiling->tiles, tiling->tiles.rank - 1, columns);
}
