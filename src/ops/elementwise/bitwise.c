#include "ops/elementwise/bitwise.ops.h"
#include "ops/elementwise/compare.ops.h"

void fh_plan_bitwise_not(fh_call *call, const fh_bitwise_not_args *args) {
  if (args->self->dtype == ACL_BOOL) {
    fh_plan_logical_not(call, &(fh_logical_not_args){args->self, args->out});
  } else {
    fh_emit_invert(call, args->self, args->out);
  }
}
