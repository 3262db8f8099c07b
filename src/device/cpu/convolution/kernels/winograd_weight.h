// The transforms that give the weight's gradient by Winograd's method: the tiles' inputs become the
// same terms as in a convolution, and the other two transforms are transposed. The sums run over
// the tiles, so here the channels lie in the lanes.
#pragma once

#include "device/cpu/convolution/kernels/winograd.h"

enum { FH_WINOGRAD_CHANNELS = 64 };  // in a row of terms

// Tiles side by side, in an image whose rows are dense. Strides count floats.
typedef struct {
  const float *planes;
  int64_t channels, channel, row, height, width;
  int64_t y, x, tiles;  // where the first tile's inputs start, which may be outside
} fh_winograd_band;

// A filter's gradient, for each tap and channel.
typedef float fh_winograd_taps[9][FH_WINOGRAD_CHANNELS];

// Rows are read and written in whole vectors.
typedef struct {
  // A row for each tile, along the channels.
  void (*from_band)(fh_winograd_rows terms, const fh_winograd_band *band);
  // A row for each filter, along the tiles. The "terms" of `outputs` are in row-major order.
  void (*from_outputs)(fh_winograd_rows terms, fh_winograd_rows outputs, int64_t filters,
                       int64_t tiles);
  void (*add_taps)(fh_winograd_taps *totals, fh_winograd_rows sums, int64_t filters,
                   int64_t channels);
  // Writes the sum of `parts` totals, which are `part` apart. False if it is not finite.
  bool (*to_filters)(const fh_winograd_filters *filters, fh_winograd_taps *totals, int64_t parts,
                     int64_t part);
} fh_winograd_weight_kernel_table;
