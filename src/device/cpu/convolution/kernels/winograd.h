// The transforms of Winograd's F(2x2, 3x3), in FP32. A tile is 2 by 2 outputs; its 4 by 4 inputs
// and a filter each become 16 terms, and the 16 sums of their products give the outputs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
  FH_WINOGRAD_TERMS = 16,
  FH_WINOGRAD_TILES = 64,  // in a row of terms
};

// Rows of floats, for each term.
typedef struct {
  float *data;
  int64_t term, row;
} fh_winograd_rows;

// Strides count floats. Either the channels are adjacent, or the filters are dense.
typedef struct {
  float *data;
  int64_t filters, channels;
  int64_t filter, channel, tap_row, tap;
} fh_winograd_filters;

// Tiles side by side, and where their outputs lie in a plane.
typedef struct {
  int64_t first_tile, offset, columns, rows;
} fh_winograd_run;

typedef struct {
  float *out;
  int64_t planes, plane, row, tiles;
  const fh_winograd_run *runs, *runs_end;
  const float *bias;  // for each plane; or null, to add to what `out` holds
} fh_winograd_outputs;

// Rows are read and written in whole vectors.
typedef struct {
  // The "terms" of `windows` are the inputs, in row-major order.
  void (*from_windows)(fh_winograd_rows terms, fh_winograd_rows windows, int64_t channels,
                       int64_t tiles);
  // A row for each filter, along the channels.
  void (*from_filters)(fh_winograd_rows terms, const fh_winograd_filters *filters);
  // A row of sums for each plane. False if an output is not finite.
  bool (*to_outputs)(const fh_winograd_outputs *outputs, fh_winograd_rows sums);
} fh_winograd_kernel_table;
