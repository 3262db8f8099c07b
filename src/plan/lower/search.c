// All the searches advance in step: a gather and a comparison for each halving.
#include "prim/search.h"

#include "plan/convert.h"
#include "plan/indexing.h"
#include "plan/lower/lower.h"
#include "plan/lower/search.ops.h"

void fh_lower_search(fh_call *call, const fh_step *step) {
  const fh_view *sorted = fh_view_of(step, FH_SEARCH_SORTED);
  const fh_view *values = fh_view_of(step, FH_SEARCH_VALUES);
  const bool inclusive = ((const fh_search *)step->params)->inclusive;
  const int axis = sorted->rank - 1;
  const int64_t length = sorted->shape[axis];
  const fh_view counts = fh_add_temporary(call, ACL_INT64, values->rank, values->shape);
  const fh_view probes = fh_add_temporary(call, sorted->dtype, values->rank, values->shape);
  fh_emit_zeros(call, &counts);
  for (int64_t left = length; left > 0; left /= 2) {
    const int64_t stride = (left + 1) / 2;
    const fh_view ahead = fh_view_slice(sorted, axis, stride - 1, length - stride + 1, 1);
    fh_emit_take_along(call, &probes, &ahead, axis, &counts);
    fh_emit_advance_search(call, sorted->dtype, &counts, &probes, values, stride, inclusive);
  }
  fh_emit_convert(call, fh_view_of(step, FH_SEARCH_OUT), &counts);
}
