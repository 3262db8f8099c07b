// Cutting a map into tiles: a few rows of a few columns, small enough for every intermediate value
// to stay in L1. The cut depends on the step alone, so results do not depend on the threads.
#pragma once

#include "prim/map.h"
#include "tensor/nest.h"

// Shorter rows are taken several at a time, to share the cost of interpreting the program.
enum { FH_MAP_SHORT_ROW = 96 };

// The step's operands, then its ramp. Strides count elements.
typedef struct {
  fh_nest tiles;                    // its last two axes count tiles down and across
  int64_t rows, columns;            // of the whole plane that those two axes cover
  int64_t tile_rows, tile_columns;  // tiles at the plane's edges may be smaller
  int64_t row_stride[FH_MAP_MAX_OPERANDS + 1], column_stride[FH_MAP_MAX_OPERANDS + 1];
  bool transposes;  // some operand is closer packed down the rows than across them
} fh_map_tiling;

// Orders and merges the step's axes and picks the plane, leaving tiles of one element.
void fh_map_choose_plane(fh_map_tiling *tiling, const fh_step *step);

// Grows the tiles to at most `elements` each.
void fh_map_cut_tiles(fh_map_tiling *tiling, int64_t elements);
