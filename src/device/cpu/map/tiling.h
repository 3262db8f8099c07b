// Cutting a map into tiles: a few rows of a few columns, small enough for every intermediate value
// to stay in L1. The cut depends on the step alone, so results do not depend on the threads.
#pragma once

#include "base/arith.h"
#include "prim/map.h"
#include "tensor/nest.h"

// Shorter rows are taken several at a time, to share the cost of interpreting the program.
enum { FH_MAP_SHORT_ROW = 96 };

// Strides count elements.
typedef struct {
  fh_nest tiles;                    // its last two axes count tiles down and across
  int64_t rows, columns;            // of the whole plane that those two axes cover
  int64_t tile_rows, tile_columns;  // tiles at the plane's edges may be smaller
  int64_t row_stride[FH_MAP_MAX_OPERANDS], column_stride[FH_MAP_MAX_OPERANDS];
  bool transposes;  // some operand is closer packed down the rows than across them
} fh_map_tiling;

// Orders and merges a member's axes and picks the plane, leaving tiles of one element.
void fh_map_choose_plane(fh_map_tiling *tiling, const fh_map_program *program,
                         const fh_operand *operands);

// Grows the tiles to at most `elements` each.
void fh_map_cut_tiles(fh_map_tiling *tiling, int64_t elements);

typedef struct {
  const int64_t *offset;  // of each operand
  int64_t rows, columns;
} fh_map_tile;

static inline fh_map_tile fh_map_tile_at(const fh_map_tiling *tiling, const fh_cursor *cursor) {
  const int64_t down = cursor->index[cursor->rank - 2], across = cursor->index[cursor->rank - 1];
  return (fh_map_tile){
      cursor->offset, fh_min(tiling->tile_rows, tiling->rows - down * tiling->tile_rows),
      fh_min(tiling->tile_columns, tiling->columns - across * tiling->tile_columns)};
}
