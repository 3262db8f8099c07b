#include "ops/elementwise/halves.h"

#include <inttypes.h>

#include "plan/copy.h"
#include "plan/expect.h"

bool fh_expect_halves(fh_call *call, const fh_view *x, int64_t dim, bool gate_is_first,
                      fh_halves *halves) {
  int axis;
  if (!fh_expect_axis(call, "dim", dim, x->rank, &axis)) return false;
  if (x->shape[axis] % 2 != 0) {
    return fh_refuse(call, "%s has size %" PRId64 " on axis %d; expected an even size",
                     fh_name_of(call, x).text, x->shape[axis], axis);
  }
  const int64_t half = x->shape[axis] / 2;
  halves->gate = fh_view_slice(x, axis, gate_is_first ? 0 : half, half, 1);
  halves->value = fh_view_slice(x, axis, gate_is_first ? half : 0, half, 1);
  return true;
}

bool fh_expect_alternate_halves(fh_call *call, const fh_view *x, int64_t dim, fh_halves *halves) {
  if (!fh_expect_halves(call, x, dim, true, halves)) return false;
  const fh_view dense = fh_emit_dense(call, x);
  fh_view evens = fh_view_dense(x->dtype, x->rank, halves->gate.shape);
  evens.slot = dense.slot;
  evens.offset = dense.offset;
  for (int axis = 0; axis < x->rank; axis++) evens.stride[axis] *= 2;
  halves->gate = halves->value = evens;
  halves->value.offset++;
  return fh_call_ok(call);
}
