#include <math.h>

#include "ops/reduction/arguments.h"
#include "ops/reduction/variance.ops.h"
#include "plan/convert.h"
#include "plan/map.h"
#include "plan/moments.h"

// `mean_out` may be null.
static void plan_spread(fh_call *call, const fh_view *self, fh_ints dims, int64_t correction,
                        bool keep_dim, bool root, const fh_view *out, const fh_view *mean_out) {
  fh_folding folding, means;
  if (!fh_expect_folding(call, "dims", dims, keep_dim, self, out, &folding) ||
      (mean_out && !(fh_expect_can_hold(call, mean_out, self->dtype) &&
                     fh_expect_folding(call, "dims", dims, keep_dim, self, mean_out, &means)))) {
    return;
  }
  const double divisor = fmax((double)folding.length - (double)correction, 0);
  const bool is_complex = fh_dtype_is_complex(self->dtype);
  fh_statistics found[2];
  for (int part = 0; part <= is_complex; part++) {
    const fh_view rows = is_complex ? fh_complex_part(&folding.input, part) : folding.input;
    found[part] = fh_emit_statistics(call, &rows, folding.out.rank, divisor);
    if (!mean_out) continue;
    const fh_view mean = is_complex ? fh_complex_part(&means.out, part) : means.out;
    fh_emit_convert(call, &mean, &found[part].mean);
  }
  const fh_view spread = fh_emit_real_result(call, &folding.out);
  fh_emit_finish_spread(call, &found[0].variance, is_complex ? &found[1].variance : NULL, root,
                        &spread);
}

void fh_plan_var_correction(fh_call *call, const fh_var_correction_args *args) {
  plan_spread(call, args->self, args->dims, args->correction, args->keep_dim, false, args->out,
              NULL);
}

void fh_plan_var_mean(fh_call *call, const fh_var_mean_args *args) {
  plan_spread(call, args->self, args->dims, args->correction, args->keep_dim, false, args->var_out,
              args->mean_out);
}

void fh_plan_std(fh_call *call, const fh_std_args *args) {
  plan_spread(call, args->self, args->dims, args->correction, args->keep_dim, true, args->out,
              NULL);
}

void fh_plan_std_mean_correction(fh_call *call, const fh_std_mean_correction_args *args) {
  plan_spread(call, args->self, args->dims, args->correction, args->keep_dim, true, args->std_out,
              args->mean_out);
}
