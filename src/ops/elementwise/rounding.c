#include <math.h>

#include "ops/elementwise/rounding.ops.h"

void fh_plan_round_decimals(fh_call *call, const fh_round_decimals_args *args) {
  const double unit = pow(10, fabs((double)args->decimals));
  fh_emit_round_to(call, args->self, args->decimals < 0, unit, args->out);
}
