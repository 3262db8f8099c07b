// An operand seen as a list of rows in a compute type, whatever its strides and its own dtype.
// A strip of a row is used where it lies if it is dense and of that type, and otherwise passes
// through a buffer, so that kernels have one loop shape.
#pragma once

#include "device/cpu/convert/convert.h"
#include "device/cpu/rows/block.h"
#include "prim/step.h"

// Axes with as many merged as can be, innermost first. There is at least one.
typedef struct {
  int rank;
  int64_t count;
  int64_t shape[FH_MAX_RANK], stride[FH_MAX_RANK];
} fh_axes;

typedef struct {
  char *data;  // null for an absent operand, of which nothing else is set
  int64_t element_size, compute_size;
  fh_axes outer, inner;  // from row to row, and within a row
  fh_conversion conversion;
} fh_rows;

// A row is the trailing `row_rank` axes. The operand is either read or written.
void fh_rows_open(fh_rows *rows, const fh_operand *operand, char *const *bases, int row_rank,
                  fh_dtype compute);

// For kernels that compute in FP32, and widen and round halves themselves: the dtype of the first
// operand if those of the others that are present have it too, and otherwise FLOAT.
fh_dtype fh_shared_float_type(const fh_operand *const *operands, int count);

// Whether a view is large, and another of its axes is denser than the last. A driver that goes row
// by row then does better to decline, since reductions and maps follow memory.
bool fh_is_walked_crosswise(const fh_view *view);

// Exchanges rows and columns.
static inline void fh_rows_transpose(fh_rows *rows) {
  const fh_axes outer = rows->outer;
  rows->outer = rows->inner;
  rows->inner = outer;
}

// Whether neighbouring rows lie closer than a row's elements do, so that vectors should span rows.
static inline bool fh_rows_are_interleaved(const fh_rows *rows) {
  return rows->outer.shape[0] >= 4 &&
         __builtin_llabs(rows->outer.stride[0]) < __builtin_llabs(rows->inner.stride[0]);
}

static inline int64_t fh_axes_offset(const fh_axes *axes, int64_t position) {
  int64_t offset = 0;
  for (int axis = 0; axis + 1 < axes->rank; axis++) {
    offset += position % axes->shape[axis] * axes->stride[axis];
    position /= axes->shape[axis];
  }
  return offset + position * axes->stride[axes->rank - 1];
}

static inline char *fh_row(const fh_rows *rows, int64_t index) {
  return rows->data + fh_axes_offset(&rows->outer, index) * rows->element_size;
}

// Where kernels find, or should put, elements [start, start + n) of a row: in it, or in `buffer`.
static inline void *fh_row_place(const fh_rows *rows, char *row, int64_t start, int64_t n,
                                 void *buffer) {
  const fh_axes *inner = &rows->inner;
  const bool is_one_run = inner->rank == 1 || start % inner->shape[0] + n <= inner->shape[0];
  const bool is_dense = inner->stride[0] == 1 || n == 1;
  if (rows->conversion.count > 0 || !is_dense || !is_one_run) return buffer;
  return row + fh_axes_offset(inner, start) * rows->element_size;
}

void fh_row_gather(const fh_rows *rows, const char *row, int64_t start, int64_t n, void *values);
void fh_row_scatter(const fh_rows *rows, char *row, int64_t start, int64_t n, const void *values);

static inline const void *fh_row_read(const fh_rows *rows, char *row, int64_t start, int64_t n,
                                      void *buffer) {
  void *place = fh_row_place(rows, row, start, n, buffer);
  if (place == buffer) fh_row_gather(rows, row, start, n, buffer);
  return place;
}

// How many rows from `first`, up to `most`, are evenly spaced.
static inline int64_t fh_rows_in_run(const fh_rows *rows, int64_t first, int64_t most) {
  if (rows->outer.rank == 1) return most;
  const int64_t left = rows->outer.shape[0] - first % rows->outer.shape[0];
  return left < most ? left : most;
}

// Elements [start, start + n) of `count` rows from `first`.
typedef struct {
  int64_t first, count, start, n;
} fh_patch;

// The same as fh_row_place and fh_row_read, for several rows at once.

static inline fh_strips fh_patch_place(const fh_rows *rows, fh_patch patch, void *buffer) {
  char *place = fh_row_place(rows, fh_row(rows, patch.first), patch.start, patch.n, buffer);
  if (place == buffer || fh_rows_in_run(rows, patch.first, patch.count) < patch.count) {
    return (fh_strips){buffer, patch.n * rows->compute_size};
  }
  return (fh_strips){place, rows->outer.stride[0] * rows->element_size};
}

void fh_patch_gather(const fh_rows *rows, fh_patch patch, fh_strips values);
void fh_patch_scatter(const fh_rows *rows, fh_patch patch, fh_strips values);

static inline fh_strips fh_patch_read(const fh_rows *rows, fh_patch patch, void *buffer) {
  const fh_strips place = fh_patch_place(rows, patch, buffer);
  if (place.data == buffer) fh_patch_gather(rows, patch, place);
  return place;
}

// Cuts a row into tiles of at most `widest` elements. They follow the runs of the innermost axis,
// and so can be used in place, unless those are too short to be worth a call each.
typedef struct {
  int64_t count, width, run, tiles_per_run;
} fh_tiling;

typedef struct {
  int64_t start, width;
} fh_tile;

fh_tiling fh_tiling_of(const fh_axes *axes, int64_t widest);
// Tiles that follow the runs, however short.
fh_tiling fh_tiling_by_runs(const fh_axes *axes, int64_t widest);
fh_tile fh_tile_at(const fh_tiling *tiling, int64_t index);
