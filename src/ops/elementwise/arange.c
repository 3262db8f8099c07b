#include <math.h>

#include "ops/elementwise/fill.ops.h"
#include "plan/expect.h"

static bool is_integral(const fh_arange_args *p) {
  return !fh_dtype_is_float(p->start->dtype) && !fh_dtype_is_float(p->end->dtype) &&
         !fh_dtype_is_float(p->step->dtype);
}

static bool check_progression(fh_call *call, const fh_arange_args *p) {
  const double start = p->start->real, end = p->end->real, step = p->step->real;
  if (!isfinite(start) || !isfinite(end) || !isfinite(step)) {
    return fh_refuse(call, "start, end and step are %g, %g and %g; expected finite numbers", start,
                     end, step);
  }
  const bool rises = is_integral(p) ? p->start->integer < p->end->integer : start < end;
  const bool falls = is_integral(p) ? p->start->integer > p->end->integer : start > end;
  if (step != 0 && !(step > 0 ? falls : rises)) return true;
  return fh_refuse(call, "step is %g; expected one that leads from %g to %g", step, start, end);
}

// Integers are counted exactly. Their distance may need all 64 bits.
static double length_of(const fh_arange_args *p) {
  if (!is_integral(p)) return ceil((p->end->real - p->start->real) / p->step->real);
  const uint64_t sign = p->step->integer < 0 ? UINT64_MAX : 1;
  const uint64_t distance = sign * ((uint64_t)p->end->integer - (uint64_t)p->start->integer);
  const uint64_t step = sign * (uint64_t)p->step->integer;
  const uint64_t length = distance / step + (distance % step != 0);
  return (double)length;
}

// A caller that counts in FLOAT, as ggml does, can differ by one from a count in DOUBLE.
static bool check_length(fh_call *call, const fh_arange_args *p, const fh_view *out) {
  const double length = length_of(p), given = (double)fh_view_count(out);
  const float in_float =
      ceilf(((float)p->end->real - (float)p->start->real) / (float)p->step->real);
  if (given == length || (!is_integral(p) && given == in_float && fabs(given - length) == 1))
    return true;
  return fh_refuse(call, "out has shape %s; expected %.0f elements", fh_shape_text(out).text,
                   length);
}

void fh_plan_arange(fh_call *call, const fh_arange_args *args) {
  const int64_t length = fh_view_count(args->out);
  fh_view out;
  if (check_progression(call, args) && check_length(call, args, args->out) &&
      fh_expect_shape_loosely(call, args->out, 1, &length, &out)) {
    fh_emit_progression(call, is_integral(args) ? ACL_INT64 : ACL_DOUBLE, args->start, args->step,
                        &out);
  }
}
