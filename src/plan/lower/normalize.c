#include "prim/normalize.h"

#include <math.h>

#include "plan/convert.h"
#include "plan/lower/lower.h"
#include "plan/lower/lower.ops.h"
#include "plan/reduce.h"

// The statistics are DOUBLE, which no square of a narrower type overflows or underflows.
void fh_lower_normalize(fh_call *call, const fh_step *step) {
  const fh_normalize_params *params = step->params;
  const fh_view *x = fh_view_of(step, FH_NORMALIZE_INPUT);
  const int rank = x->rank - params->row_rank;
  double length = 1;
  for (int axis = rank; axis < x->rank; axis++) length *= (double)x->shape[axis];
  const fh_per_row mean = fh_add_per_row(call, ACL_DOUBLE, x, rank);
  const fh_per_row rstd = fh_add_per_row(call, ACL_DOUBLE, x, rank);
  fh_view deviation = *x;
  if (params->centred) {
    fh_emit_sum(call, &mean.values, x, NULL, fmax(length, 1));
    deviation = fh_add_temporary(call, fh_reduce_type(x->dtype), x->rank, x->shape);
    fh_emit_deviate(call, x, &mean.column, &deviation);
  }
  fh_emit_sum(call, &rstd.values, &deviation, &deviation, length);
  fh_emit_invert_deviation(call, &rstd.values, params->epsilon, &rstd.values);
  fh_emit_finish_normalize(call, fh_reduce_type(x->dtype), &deviation, &rstd.column,
                           fh_optional_view(step, FH_NORMALIZE_WEIGHT),
                           fh_optional_view(step, FH_NORMALIZE_BIAS),
                           fh_view_of(step, FH_NORMALIZE_OUT));

  const fh_view *mean_out = fh_optional_view(step, FH_NORMALIZE_MEAN);
  const fh_view *rstd_out = fh_optional_view(step, FH_NORMALIZE_RSTD);
  if (mean_out && params->centred) fh_emit_convert(call, mean_out, &mean.values);
  if (mean_out && !params->centred) fh_emit_zeros(call, mean_out);
  if (rstd_out) fh_emit_convert(call, rstd_out, &rstd.values);
}
