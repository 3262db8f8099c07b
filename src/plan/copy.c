#include "plan/copy.h"

#include "plan/expect.h"
#include "prim/copy.h"

void fh_emit_copy(fh_call *call, const fh_view *dst, const fh_view *src) {
  fh_view from;
  if (!fh_call_ok(call) || !fh_expect_same_dtype(call, dst, src) ||
      !fh_expect_broadcast(call, src, dst->rank, dst->shape, &from) || fh_view_count(dst) == 0) {
    return;
  }
  const fh_operand operands[] = {[FH_COPY_TO] = fh_writes(dst), [FH_COPY_FROM] = fh_reads(&from)};
  fh_add_step(call, FH_PRIM_COPY, FH_COPY_OPERANDS, operands, NULL, 0);
}

fh_view fh_emit_dense(fh_call *call, const fh_view *view) {
  if (fh_view_is_dense(view)) return *view;
  const fh_view dense = fh_add_temporary(call, view->dtype, view->rank, view->shape);
  fh_emit_copy(call, &dense, view);
  return dense;
}

fh_view fh_emit_reshaped(fh_call *call, const fh_view *view, int rank, const int64_t *shape) {
  fh_view reshaped;
  if (fh_view_reshape(view, rank, shape, &reshaped)) return reshaped;
  reshaped = fh_add_temporary(call, view->dtype, rank, shape);
  fh_view copy;
  if (fh_view_reshape(&reshaped, view->rank, view->shape, &copy)) fh_emit_copy(call, &copy, view);
  return reshaped;
}

void fh_emit_copy_reshaped(fh_call *call, const fh_view *dst, const fh_view *src) {
  fh_view view;
  if (fh_view_reshape(dst, src->rank, src->shape, &view)) return fh_emit_copy(call, &view, src);
  view = fh_emit_reshaped(call, src, dst->rank, dst->shape);
  fh_emit_copy(call, dst, &view);
}

static uintptr_t first_address(const fh_call *call, const fh_view *view) {
  const uintptr_t base = (uintptr_t)call->addresses[view->slot];
  return base ? base + view->offset * fh_dtype_size(view->dtype) : 0;
}

fh_view fh_emit_apart_from(fh_call *call, const fh_view *input, const fh_view *out) {
  if (!fh_call_ok(call)) return *input;
  const uintptr_t address = first_address(call, input);
  if (!address || address != first_address(call, out)) return *input;
  const fh_view copy = fh_add_temporary(call, input->dtype, input->rank, input->shape);
  fh_emit_copy(call, &copy, input);
  return copy;
}
