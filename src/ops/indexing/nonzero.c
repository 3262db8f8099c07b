// The operators whose result has a size that only the data can tell.
#include "ops/indexing/indexing.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/mask.h"

// Any non-zero byte is true.
static fh_view emit_flags(fh_call *call, const fh_view *view) {
  if (!fh_dtype_in(view->dtype, FH_DT(INT8) | FH_DT(UINT8)))
    return fh_emit_as(call, view, ACL_BOOL);
  fh_view flags = *view;
  flags.dtype = ACL_BOOL;
  return flags;
}

void fh_plan_nonzero(fh_call *call, const fh_nonzero_args *args) {
  const fh_view *out = args->out;
  if (!fh_expect_shape(call, out, 2, (int64_t[]){out->shape[0], args->self->rank})) return;
  const fh_view flags = emit_flags(call, args->self);
  fh_emit_coordinates(call, out, 0, &flags);
}

void fh_plan_nonzero_v2(fh_call *call, const fh_nonzero_v2_args *args) {
  const fh_view *out = args->out;
  if (!fh_expect_shape(call, out, 2, (int64_t[]){args->self->rank, out->shape[1]})) return;
  const fh_view flags = emit_flags(call, args->self);
  fh_emit_coordinates(call, out, 1, &flags);
}

void fh_plan_masked_select(fh_call *call, const fh_masked_select_args *args) {
  fh_view common = fh_at_least_rank_1(args->self), from, flags = emit_flags(call, args->mask);
  if (!fh_broadcast_shape(&common.rank, common.shape, &flags)) {
    fh_refuse(call, "mask has shape %s, which does not broadcast with %s",
              fh_shape_text(&flags).text, fh_shape_text(args->self).text);
  }
  if (fh_expect_same_dtype(call, args->out, args->self) &&
      fh_expect_broadcast(call, args->self, common.rank, common.shape, &from) &&
      fh_expect_broadcast(call, &flags, common.rank, common.shape, &flags) &&
      fh_expect_countable(call, &from)) {
    fh_emit_selected(call, args->out, &from, &flags);
  }
}
