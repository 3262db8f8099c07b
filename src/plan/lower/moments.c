#include "prim/moments.h"

#include "plan/lower/lower.h"
#include "plan/lower/normalize.ops.h"

void fh_lower_moments(fh_call *call, const fh_step *step) {
  const fh_view *x = fh_view_of(step, FH_MOMENTS_INPUT);
  const fh_view centre = fh_as_column(fh_view_of(step, FH_MOMENTS_CENTRE), x);
  const fh_view deviation = fh_add_temporary_like(call, ACL_DOUBLE, x);
  fh_emit_deviate(call, x, &centre, &deviation);
  const fh_view *factor = fh_optional_view(step, FH_MOMENTS_FACTOR);
  if (!factor) factor = &deviation;
  fh_emit_sum(call, fh_view_of(step, FH_MOMENTS_SUM), factor, NULL, 1);
  fh_emit_sum(call, fh_view_of(step, FH_MOMENTS_PRODUCTS), factor, &deviation, 1);
}
