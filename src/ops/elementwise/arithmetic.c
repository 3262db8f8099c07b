#include "ops/elementwise/arithmetic.ops.h"

void fh_plan_ger(fh_call *call, const fh_ger_args *args) {
  const fh_view column = fh_view_insert_axis(args->self, 1, 1);
  fh_plan_mul(call, &(fh_mul_args){&column, args->vec2, args->out});
}
