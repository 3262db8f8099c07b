#include <inttypes.h>

#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"

static bool expect_permuted(fh_call *call, const char *name, const fh_view *self, fh_ints dims,
                            fh_view *permuted) {
  if (dims.count != self->rank) {
    return fh_refuse(call, "the length of %s is %" PRId64 "; expected %d", name, dims.count,
                     self->rank);
  }
  int order[FH_MAX_RANK];
  unsigned seen = 0;
  for (int i = 0; i < self->rank; i++) {
    if (!fh_expect_axis(call, name, dims.values[i], self->rank, &order[i])) return false;
    if (seen >> order[i] & 1) {
      return fh_refuse(call, "%s names axis %d twice; expected each axis once", name, order[i]);
    }
    seen |= 1U << order[i];
  }
  *permuted = fh_view_permute(self, order);
  return true;
}

void fh_plan_permute(fh_call *call, const fh_permute_args *args) {
  fh_view permuted;
  if (expect_permuted(call, "dims", args->self, args->dims, &permuted)) {
    fh_emit_result(call, args->out, &permuted);
  }
}

static bool expect_shape_for(fh_call *call, const fh_view *self, fh_ints shape) {
  if (!fh_expect_range(call, "the length of shape", shape.count, 0, FH_MAX_RANK)) return false;
  const fh_view wanted = fh_view_dense(self->dtype, (int)shape.count, shape.values);
  return (fh_view_is_representable(&wanted) && fh_view_count(&wanted) == fh_view_count(self)) ||
         fh_refuse(call, "shape is %s; expected as many elements as self has, in %s",
                   fh_shape_text(&wanted).text, fh_shape_text(self).text);
}

void fh_plan_confusion_transpose(fh_call *call, const fh_confusion_transpose_args *args) {
  const fh_view *self = args->self;
  const int rank = (int)args->shape.count;
  fh_view permuted, out;
  if (!expect_shape_for(call, self, args->shape) || !fh_expect_same_dtype(call, args->out, self))
    return;
  if (!args->transpose_first) {
    const fh_view reshaped = fh_emit_reshaped(call, self, rank, args->shape.values);
    if (expect_permuted(call, "perm", &reshaped, args->perm, &permuted)) {
      fh_emit_result(call, args->out, &permuted);
    }
  } else if (expect_permuted(call, "perm", self, args->perm, &permuted) &&
             fh_expect_shape_loosely(call, args->out, rank, args->shape.values, &out)) {
    fh_emit_copy_reshaped(call, &out, &permuted);
  }
}
