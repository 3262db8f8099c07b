#include <float.h>
#include <math.h>

#include "ops/sorting/histogram.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/indexing.h"

void fh_plan_bincount(fh_call *call, const fh_bincount_args *args) {
  const fh_view *self = args->self, *out = args->out;
  if (!fh_expect_range(call, "the size of out", out->shape[0], args->minlength, INT64_MAX) ||
      (args->weights && !fh_expect_shape(call, args->weights, 1, self->shape))) {
    return;
  }
  const fh_view index = fh_emit_as(call, self, self->dtype == ACL_INT64 ? ACL_INT64 : ACL_INT32);
  const fh_view terms = args->weights
                            ? fh_emit_as(call, args->weights, out->dtype)
                            : fh_add_number(call, "1", out->dtype, fh_number_from_integer(1));
  fh_emit_zeros(call, out);
  fh_emit_scatter_on_axis(call, out, 0, &index, &terms, (fh_indexing){.mode = FH_SCATTER_ADD});
}

// PyTorch finds a float's bin in FLOAT, which decides those that lie on an edge.
static fh_dtype binning_type(fh_dtype dtype, double low, double high, int64_t bins) {
  const double span = (double)(float)high - (float)low;
  const bool fits = span > 0 && span * (double)bins < FLT_MAX && bins <= 1 << FLT_MANT_DIG;
  return fh_dtype_in(dtype, FH_FLOATS) && fits ? ACL_FLOAT : ACL_DOUBLE;
}

void fh_plan_histc(fh_call *call, const fh_histc_args *args) {
  const fh_view *self = args->self;
  const double low = args->min->real, high = args->max->real;
  const int64_t bins = args->bins;
  if (!(low < high) || !isfinite((high - low) * (double)bins)) {
    fh_refuse(call, "min and max are %g and %g; expected a finite range that is not empty", low,
              high);
  }
  fh_view out;
  if (!fh_expect_shape_loosely(call, args->out, 1, &bins, &out)) return;
  const fh_view index =
      fh_add_temporary(call, bins < INT32_MAX ? ACL_INT32 : ACL_INT64, self->rank, self->shape);
  fh_emit_bin_of(call, binning_type(self->dtype, low, high, bins), self, low, high, bins, &index);
  const fh_view counts = fh_emit_counts(call, &index, bins + 1);
  const fh_view within = fh_view_slice(&counts, 0, 0, bins, 1);
  fh_emit_convert(call, &out, &within);
}
