#include "ops/movement/movement.ops.h"
#include "ops/movement/rearrange.h"

void fh_plan_permute(fh_call *call, const fh_permute_args *args) {
  const fh_view *self = args->self;
  const fh_ints dims = args->dims;
  if (!fh_expect_range(call, "the length of dims", dims.count, self->rank, self->rank)) return;
  int order[FH_MAX_RANK];
  unsigned seen = 0;
  for (int i = 0; i < self->rank; i++) {
    if (!fh_expect_axis(call, "an entry of dims", dims.values[i], self->rank, &order[i])) return;
    if (seen >> order[i] & 1) {
      fh_refuse(call, "dims names axis %d twice; expected each axis once", order[i]);
      return;
    }
    seen |= 1U << order[i];
  }
  const fh_view permuted = fh_view_permute(self, order);
  fh_emit_result(call, args->out, &permuted);
}
