// The operators that gather whole slices of one axis.
#include "ops/indexing/indexing.ops.h"
#include "plan/expect.h"
#include "plan/indexing.h"

void fh_plan_index_select(fh_call *call, const fh_index_select_args *args) {
  int axis;
  const fh_view tensor = fh_at_least_rank_1(args->self);
  fh_selection selection;
  if (fh_expect_axis(call, "dim", args->dim, args->self->rank, &axis) &&
      fh_select_on_axis(call, &selection, &tensor, axis, args->index)) {
    fh_emit_gather(call, args->out, &selection);
  }
}

void fh_plan_embedding(fh_call *call, const fh_embedding_args *args) {
  fh_plan_index_select(call, &(fh_index_select_args){args->weight, 0, args->indices, args->out});
}

void fh_plan_gather_v3(fh_call *call, const fh_gather_v3_args *args) {
  fh_plan_index_select(call,
                       &(fh_index_select_args){args->self, args->dim, args->index, args->out});
}
