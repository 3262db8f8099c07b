// An axis in blocks of one size, of which the last may be short.
#pragma once

#include "tensor/view.h"

// Blocks of equal size. They are numbered from `first`, and their elements from `start`.
typedef struct {
  int64_t first, start, count, size;
} fh_block_run;

typedef struct {
  int64_t count;
  int run_count;
  fh_block_run runs[2];
} fh_blocks;

static inline fh_blocks fh_cut_into_blocks(int64_t length, int64_t size) {
  const int64_t whole = length / size, left = length % size;
  fh_blocks blocks = {.count = whole + (left > 0)};
  if (whole > 0) blocks.runs[blocks.run_count++] = (fh_block_run){0, 0, whole, size};
  if (left > 0) blocks.runs[blocks.run_count++] = (fh_block_run){whole, length - left, 1, left};
  return blocks;
}

// The run's elements. `axis` now counts its blocks, and a new last axis goes through each.
static inline fh_view fh_run_elements(const fh_view *view, int axis, fh_block_run run) {
  const fh_view elements = fh_view_slice(view, axis, run.start, run.count * run.size, 1);
  const fh_view split = fh_view_split_axis(&elements, axis, run.count);
  return fh_view_move_axis(&split, axis + 1, view->rank);
}

// The run's part of a view that has a value for each block.
static inline fh_view fh_run_values(const fh_view *view, int axis, fh_block_run run) {
  return fh_view_slice(view, axis, run.first, run.count, 1);
}

// The same for blocks of the last two axes. Two new last axes go through each.
static inline fh_view fh_block_elements(const fh_view *matrix, fh_block_run down,
                                        fh_block_run across) {
  const fh_view bands = fh_run_elements(matrix, matrix->rank - 2, down);
  return fh_run_elements(&bands, matrix->rank - 1, across);
}

static inline fh_view fh_block_values(const fh_view *matrix, fh_block_run down,
                                      fh_block_run across) {
  const fh_view band = fh_run_values(matrix, matrix->rank - 2, down);
  return fh_run_values(&band, matrix->rank - 1, across);
}
