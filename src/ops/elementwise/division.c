#include "ops/elementwise/arithmetic.ops.h"
#include "ops/elementwise/division.ops.h"

enum { EXACT, TRUNCATED, FLOORED };

// PyTorch refuses an integer output, but asnumpy's lcm gives one.
void fh_plan_div(fh_call *call, const fh_div_args *args) {
  const bool truncates = fh_kind_of(args->out->dtype) == FH_KIND_INTEGER;
  (truncates ? fh_emit_trunc_divide : fh_emit_true_divide)(call, args->self, args->other,
                                                           args->out);
}

// PyTorch refuses integers, but torch_npu's collectives average them so.
void fh_plan_inplace_divs(fh_call *call, const fh_inplace_divs_args *args) {
  const fh_view *self = args->self_ref;
  if (fh_kind_of(self->dtype) == FH_KIND_INTEGER) {
    fh_emit_trunc_divides(call, self, args->other, self);
  } else {
    fh_plan_divs(call, &(fh_divs_args){self, args->other, self});
  }
}

void fh_plan_div_mod(fh_call *call, const fh_div_mod_args *args) {
  if (args->mode == EXACT) {
    fh_emit_true_divide(call, args->self, args->other, args->out);
  } else if (args->mode == TRUNCATED) {
    fh_emit_trunc_divide(call, args->self, args->other, args->out);
  } else {
    fh_plan_floor_divide(call, &(fh_floor_divide_args){args->self, args->other, args->out});
  }
}

void fh_plan_div_mods(fh_call *call, const fh_div_mods_args *args) {
  if (args->mode == EXACT) {
    fh_plan_divs(call, &(fh_divs_args){args->self, args->other, args->out});
  } else if (args->mode == TRUNCATED) {
    fh_emit_trunc_divides(call, args->self, args->other, args->out);
  } else {
    fh_plan_floor_divides(call, &(fh_floor_divides_args){args->self, args->other, args->out});
  }
}
