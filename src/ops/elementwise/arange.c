// aclnnArange, which stops before its end, and aclnnRange, which includes it. Callers size `out` in
// different arithmetics, and each is accepted.
#include <math.h>

#include "ops/elementwise/fill.ops.h"
#include "plan/expect.h"

typedef struct {
  const fh_number *start, *end, *step;
  bool includes_end;
} progression;

static bool is_integral(const progression *p) {
  return !fh_dtype_is_float(p->start->dtype) && !fh_dtype_is_float(p->end->dtype) &&
         !fh_dtype_is_float(p->step->dtype);
}

static bool check_progression(fh_call *call, const progression *p) {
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

// Exact. The distance may need all 64 bits.
static double length_in_integers(const progression *p) {
  const uint64_t sign = p->step->integer < 0 ? UINT64_MAX : 1;
  const uint64_t distance = sign * ((uint64_t)p->end->integer - (uint64_t)p->start->integer);
  const uint64_t step = sign * (uint64_t)p->step->integer;
  if (step == 0) return INFINITY;
  const uint64_t whole_steps = distance / step;
  return (double)whole_steps + (p->includes_end || distance % step != 0);
}

static double length_for(const progression *p, double steps) {
  return p->includes_end ? floor(steps + 1) : ceil(steps);
}

// A count in FLOAT, which is ggml's, can differ by one from a count in DOUBLE.
static bool check_length(fh_call *call, const progression *p, const fh_view *out, bool truncates) {
  const double start = p->start->real, end = p->end->real, step = p->step->real;
  const double given = (double)fh_view_count(out);
  const double length =
      is_integral(p) ? length_in_integers(p) : length_for(p, (end - start) / step);
  const double in_float = length_for(p, ((float)end - (float)start) / (float)step);
  const bool may_round = !is_integral(p) || p->includes_end;
  if (given == length || (may_round && given == in_float && fabs(given - length) == 1) ||
      (truncates && given == length_in_integers(p))) {
    return true;
  }
  return fh_refuse(call, "out has shape %s; expected %.0f elements", fh_shape_text(out).text,
                   length);
}

static void plan_progression(fh_call *call, const progression *p, const fh_view *out) {
  // For an integer dtype, PyTorch truncates the scalars and not the results.
  const bool truncates = !fh_dtype_is_float(out->dtype) && p->step->integer != 0;
  const int64_t length = fh_view_count(out);
  fh_view row;
  if (check_progression(call, p) && check_length(call, p, out, truncates) &&
      fh_expect_shape_loosely(call, out, 1, &length, &row)) {
    const fh_dtype type = is_integral(p) || truncates ? ACL_INT64 : ACL_DOUBLE;
    fh_emit_progression(call, type, p->start, p->step, &row);
  }
}

void fh_plan_arange(fh_call *call, const fh_arange_args *args) {
  plan_progression(call, &(progression){args->start, args->end, args->step, false}, args->out);
}

void fh_plan_range(fh_call *call, const fh_range_args *args) {
  plan_progression(call, &(progression){args->start, args->end, args->step, true}, args->out);
}
