#include "device/cpu/rows/rows.h"

#include "base/arith.h"
#include "device/cpu/copy/copier.h"

enum { SHORTEST_TILED_RUN = 48, FEW_ELEMENTS = 2048 };

static void merge_axes(fh_axes *axes, const fh_view *view, int begin, int end) {
  int last = 0;
  axes->count = axes->shape[0] = axes->stride[0] = 1;
  for (int axis = end - 1; axis >= begin; axis--) {
    const int64_t size = view->shape[axis], stride = view->stride[axis];
    if (size == 1) continue;
    if (axes->count != 1 && stride == axes->stride[last] * axes->shape[last]) {
      axes->shape[last] *= size;
    } else {
      last += axes->count != 1;
      axes->shape[last] = size;
      axes->stride[last] = stride;
    }
    axes->count *= size;
  }
  axes->rank = last + 1;
}

void fh_rows_open(fh_rows *rows, const fh_operand *operand, char *const *bases, int row_rank,
                  fh_dtype compute) {
  const fh_view *view = &operand->view;
  rows->data = NULL;
  if (operand->access == FH_ABSENT) return;
  // An empty operand may have no address, and must still count as present.
  rows->data = bases[view->slot] ? fh_view_data(view, bases) : (char *)rows;
  rows->element_size = fh_dtype_size(view->dtype);
  rows->compute_size = fh_dtype_size(compute);
  merge_axes(&rows->outer, view, 0, view->rank - row_rank);
  merge_axes(&rows->inner, view, view->rank - row_rank, view->rank);
  rows->conversion = operand->access & FH_WRITE ? fh_cpu_conversion(view->dtype, compute)
                                                : fh_cpu_conversion(compute, view->dtype);
}

fh_dtype fh_shared_float_type(const fh_operand *const *operands, int count) {
  const fh_dtype dtype = operands[0]->view.dtype;
  for (int i = 1; i < count; i++) {
    if (operands[i]->access != FH_ABSENT && operands[i]->view.dtype != dtype) return ACL_FLOAT;
  }
  return dtype;
}

bool fh_is_walked_crosswise(const fh_view *view) {
  int64_t last = -1;
  for (int axis = view->rank - 1; axis >= 0; axis--) {
    const int64_t stride = fh_abs(view->stride[axis]);
    if (view->shape[axis] == 1) continue;
    if (last < 0) last = stride;
    if (stride > 0 && stride < last) return fh_view_count(view) > FEW_ELEMENTS;
  }
  return false;
}

// How many of the `n` elements from `start` lie on one run of the innermost axis.
static int64_t run_length(const fh_axes *axes, int64_t start, int64_t n) {
  return axes->rank == 1 ? n : fh_min(n, axes->shape[0] - start % axes->shape[0]);
}

void fh_row_gather(const fh_rows *rows, const char *row, int64_t start, int64_t n, void *values) {
  const fh_axes *inner = &rows->inner;
  for (int64_t done = 0, run; done < n; done += run) {
    run = run_length(inner, start + done, n - done);
    fh_cpu_widen(&rows->conversion, (char *)values + done * rows->compute_size,
                 row + fh_axes_offset(inner, start + done) * rows->element_size, inner->stride[0],
                 run);
  }
}

void fh_row_scatter(const fh_rows *rows, char *row, int64_t start, int64_t n, const void *values) {
  const fh_axes *inner = &rows->inner;
  for (int64_t done = 0, run; done < n; done += run) {
    run = run_length(inner, start + done, n - done);
    fh_cpu_narrow(&rows->conversion, row + fh_axes_offset(inner, start + done) * rows->element_size,
                  inner->stride[0], (const char *)values + done * rows->compute_size, run);
  }
}

// Whether the patch's rows follow one another evenly, in the operand and in `values`.
static bool is_one_strip(const fh_rows *rows, fh_patch patch, fh_strips values) {
  return rows->inner.rank == 1 && values.pitch == patch.n * rows->compute_size &&
         rows->outer.stride[0] == patch.n * rows->inner.stride[0] &&
         fh_rows_in_run(rows, patch.first, patch.count) == patch.count;
}

// One copy for all the rows can transpose in registers. False if they need converting, or are not
// evenly spaced.
static bool move_matrices(const fh_rows *rows, fh_patch patch, fh_strips values, bool gathers) {
  if (rows->conversion.count > 0 || patch.count == 1 ||
      fh_rows_in_run(rows, patch.first, patch.count) < patch.count) {
    return false;
  }
  const int64_t size = rows->element_size;
  const int64_t down = rows->outer.stride[0] * size, across = rows->inner.stride[0] * size;
  char *const first = fh_row(rows, patch.first);
  for (int64_t done = 0, run; done < patch.n; done += run) {
    run = run_length(&rows->inner, patch.start + done, patch.n - done);
    char *place = first + fh_axes_offset(&rows->inner, patch.start + done) * size;
    char *buffer = values.data + done * size;
    if (gathers) {
      fh_copy_matrix(buffer, place,
                     (fh_plane){patch.count, run, size, values.pitch, size, down, across});
    } else {
      fh_copy_matrix(place, buffer,
                     (fh_plane){patch.count, run, size, down, across, values.pitch, size});
    }
  }
  return true;
}

void fh_patch_gather(const fh_rows *rows, fh_patch patch, fh_strips values) {
  if (is_one_strip(rows, patch, values))
    patch = (fh_patch){patch.first, 1, patch.start, patch.count * patch.n};
  if (move_matrices(rows, patch, values, true)) return;
  for (int64_t i = 0; i < patch.count; i++) {
    fh_row_gather(rows, fh_row(rows, patch.first + i), patch.start, patch.n,
                  fh_strip_at(values, i));
  }
}

void fh_patch_scatter(const fh_rows *rows, fh_patch patch, fh_strips values) {
  if (is_one_strip(rows, patch, values))
    patch = (fh_patch){patch.first, 1, patch.start, patch.count * patch.n};
  if (move_matrices(rows, patch, values, false)) return;
  for (int64_t i = 0; i < patch.count; i++) {
    fh_row_scatter(rows, fh_row(rows, patch.first + i), patch.start, patch.n,
                   fh_strip_at(values, i));
  }
}

static fh_tiling cut_runs(const fh_axes *axes, int64_t run, int64_t widest) {
  const int64_t tiles_per_run = fh_ceil_div(run, widest);
  return (fh_tiling){axes->count / run * tiles_per_run, fh_min(run, widest), run, tiles_per_run};
}

fh_tiling fh_tiling_of(const fh_axes *axes, int64_t widest) {
  return cut_runs(axes, axes->shape[0] >= SHORTEST_TILED_RUN ? axes->shape[0] : axes->count,
                  widest);
}

fh_tiling fh_tiling_by_runs(const fh_axes *axes, int64_t widest) {
  return cut_runs(axes, axes->shape[0], widest);
}

fh_tile fh_tile_at(const fh_tiling *tiling, int64_t index) {
  const int64_t within = index % tiling->tiles_per_run * tiling->width;
  return (fh_tile){index / tiling->tiles_per_run * tiling->run + within,
                   fh_min(tiling->width, tiling->run - within)};
}
