#include "prim/rescale.h"

#include "plan/lower/lower.h"
#include "plan/lower/normalize.ops.h"

void fh_lower_rescale(fh_call *call, const fh_step *step) {
  const fh_view *centre = fh_view_of(step, FH_RESCALE_CENTRE);
  fh_emit_apply_coefficients(
      call, centre->dtype, fh_view_of(step, FH_RESCALE_INPUT),
      fh_optional_view(step, FH_RESCALE_GRAD), centre, fh_view_of(step, FH_RESCALE_SCALE),
      fh_view_of(step, FH_RESCALE_SHIFT), fh_optional_view(step, FH_RESCALE_WEIGHT),
      fh_optional_view(step, FH_RESCALE_GAIN), fh_view_of(step, FH_RESCALE_OUT));
}
