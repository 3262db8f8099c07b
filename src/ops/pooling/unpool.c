#include "ops/pooling/unpool.h"

#include "ops/pooling/pooling.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/reduce.h"

// Joins the last `axes` axes; false if the strides do not allow it.
static bool flatten(const fh_view *view, int axes, fh_view *flat) {
  fh_view like = *view;
  like.rank -= axes - 1;
  for (int axis = like.rank; axis < view->rank; axis++)
    like.shape[like.rank - 1] *= view->shape[axis];
  return fh_view_reshape(view, like.rank, like.shape, flat);
}

// The flattened view if it has this dtype and can be had. Otherwise `*whole` becomes a temporary.
static fh_view flat_or_temporary(fh_call *call, fh_view *whole, int axes, fh_dtype dtype) {
  fh_view flat = *whole;
  if (dtype == whole->dtype && flatten(whole, axes, &flat)) return flat;
  *whole = fh_add_temporary(call, dtype, whole->rank, whole->shape);
  flatten(whole, axes, &flat);
  return flat;
}

static fh_view emit_flattened(fh_call *call, const fh_view *view, int axes, fh_dtype dtype) {
  fh_view whole = *view;
  const fh_view flat = flat_or_temporary(call, &whole, axes, dtype);
  if (whole.slot != view->slot) fh_emit_convert(call, &whole, view);
  return flat;
}

void fh_emit_unpool(fh_call *call, const fh_view *to, const fh_view *from, const fh_view *indices,
                    int axes, fh_scatter_mode mode) {
  const fh_dtype dtype = mode == FH_SCATTER_ADD ? fh_reduce_type(to->dtype) : to->dtype;
  const fh_view source = emit_flattened(call, from, axes, dtype);
  const fh_view places = emit_flattened(call, indices, axes, indices->dtype);
  fh_view whole = *to;
  const fh_view target = flat_or_temporary(call, &whole, axes, dtype);
  if (!fh_call_ok(call)) return;
  fh_emit_zeros(call, &target);

  fh_selection selection;
  fh_selection_begin(&selection, &target);
  selection.indexing.mode = mode;
  const int last = target.rank - 1;
  for (int axis = 0; axis <= last; axis++) {
    fh_selection_append(&selection, axis < last ? axis : FH_WALKS_NONE, source.shape[axis]);
  }
  fh_selection_pick(&selection, last, &places);
  fh_emit_scatter(call, &selection, &source);
  if (whole.slot != to->slot) fh_emit_convert(call, to, &whole);
}

static void plan_unpool(fh_call *call, const fh_view *self, const fh_view *indices, int axes,
                        fh_ints output_size, const fh_view *out) {
  if (!fh_expect_range(call, "the length of outputSize", output_size.count, axes, axes)) return;
  fh_view to = *self;
  for (int axis = 0; axis < axes; axis++) {
    fh_expect_range(call, "outputSize", output_size.values[axis], 0, INT64_MAX);
    to.shape[self->rank - axes + axis] = output_size.values[axis];
  }
  fh_view shaped;
  if (fh_expect_shape(call, indices, self->rank, self->shape) &&
      fh_expect_same_dtype(call, out, self) &&
      fh_expect_shape_loosely(call, out, to.rank, to.shape, &shaped)) {
    fh_emit_unpool(call, &shaped, self, indices, axes, FH_SCATTER_REPLACE);
  }
}

void fh_plan_max_unpool2d(fh_call *call, const fh_max_unpool2d_args *args) {
  plan_unpool(call, args->self, args->indices, 2, args->output_size, args->out);
}

void fh_plan_max_unpool3d(fh_call *call, const fh_max_unpool3d_args *args) {
  plan_unpool(call, args->self, args->indices, 3, args->output_size, args->out);
}
