#include "plan/normalize.h"

#include "plan/convert.h"
#include "plan/lower/lower.h"
#include "plan/lower/normalize.ops.h"
#include "plan/moments.h"

// The statistics are DOUBLE, which no square of a narrower type overflows or underflows.
static fh_statistics emit_mean_square(fh_call *call, const fh_view *x, int rank, double length) {
  const fh_view zero = fh_add_number(call, "0", ACL_DOUBLE, fh_number_from_integer(0));
  const fh_view mean_square = fh_add_temporary(call, ACL_DOUBLE, rank, x->shape);
  fh_emit_sum(call, &mean_square, x, x, length);
  return (fh_statistics){zero, mean_square};
}

void fh_lower_normalize(fh_call *call, const fh_step *step) {
  const fh_normalize_params *params = step->params;
  const fh_view *x = fh_view_of(step, FH_NORMALIZE_INPUT);
  const int rank = x->rank - params->row_rank;
  const double length = (double)fh_row_length(x, rank);
  const fh_statistics found = params->centred && length > 0
                                  ? fh_emit_statistics(call, x, rank, length)
                                  : emit_mean_square(call, x, rank, length);
  const fh_per_row rstd = fh_add_per_row(call, ACL_DOUBLE, x, rank);
  const fh_view mean = fh_as_column(&found.mean, x);
  fh_emit_invert_deviation(call, &found.variance, params->epsilon, &rstd.values);
  fh_emit_standardise(call, fh_view_of(step, FH_NORMALIZE_OUT), x, &mean, &rstd.column,
                      fh_optional_view(step, FH_NORMALIZE_WEIGHT),
                      fh_optional_view(step, FH_NORMALIZE_BIAS));

  const fh_view *mean_out = fh_optional_view(step, FH_NORMALIZE_MEAN);
  const fh_view *rstd_out = fh_optional_view(step, FH_NORMALIZE_RSTD);
  if (mean_out) fh_emit_convert(call, mean_out, &found.mean);
  if (rstd_out) fh_emit_convert(call, rstd_out, &rstd.values);
}

// The axes of a row come first, so that a sum folds the others.
static fh_view across_rows(const fh_view *rows, int rank) {
  int order[FH_MAX_RANK];
  for (int axis = 0; axis < rows->rank; axis++) order[axis] = (axis + rank) % rows->rank;
  return fh_view_permute(rows, order);
}

void fh_lower_normalize_backward(fh_call *call, const fh_step *step) {
  const fh_view *grad = fh_view_of(step, FH_NORMALIZE_BACKWARD_GRAD);
  const fh_view *x = fh_view_of(step, FH_NORMALIZE_BACKWARD_INPUT);
  const fh_view *mean = fh_optional_view(step, FH_NORMALIZE_BACKWARD_MEAN);
  const fh_view *rstd = fh_view_of(step, FH_NORMALIZE_BACKWARD_RSTD);
  const fh_dtype type = fh_reduce_type(x->dtype);
  const int rank = rstd->rank;
  const fh_view rstds = fh_as_column(rstd, x), means = fh_as_column(mean ? mean : rstd, x);
  const fh_view unit = fh_add_temporary(call, type, x->rank, x->shape);
  const fh_view scaled = fh_add_temporary(call, type, x->rank, x->shape);
  fh_emit_standardise_grad(call, type, x, mean ? &means : NULL, &rstds, grad,
                           fh_optional_view(step, FH_NORMALIZE_BACKWARD_WEIGHT), &unit, &scaled);

  const fh_view *grad_weight = fh_optional_view(step, FH_NORMALIZE_BACKWARD_GRAD_WEIGHT);
  const fh_view *grad_bias = fh_optional_view(step, FH_NORMALIZE_BACKWARD_GRAD_BIAS);
  const fh_view grads = across_rows(grad, rank), units = across_rows(&unit, rank);
  const fh_reduce_params sum = {FH_REDUCE_SUM, type, 1};
  if (grad_weight) fh_emit_reduce(call, grad_weight, &grads, &units, sum);
  if (grad_bias) fh_emit_reduce(call, grad_bias, &grads, NULL, sum);

  const fh_view *grad_input = fh_optional_view(step, FH_NORMALIZE_BACKWARD_GRAD_INPUT);
  if (!grad_input) return;
  const double length = (double)fh_row_length(x, rank);
  const fh_per_row slope = fh_add_per_row(call, type, x, rank);
  const fh_per_row shift = fh_add_per_row(call, type, x, rank);
  fh_emit_sum(call, &slope.values, &scaled, &unit, length);
  if (mean) fh_emit_sum(call, &shift.values, &scaled, NULL, length);
  fh_emit_finish_normalize_backward(call, type, &scaled, &unit, &rstds, &slope.column,
                                    mean ? &shift.column : NULL, grad_input);
}
