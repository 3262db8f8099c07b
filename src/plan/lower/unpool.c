#include "prim/unpool.h"

#include "plan/convert.h"
#include "plan/indexing.h"
#include "plan/lower/lower.h"

void fh_lower_unpool(fh_call *call, const fh_step *step) {
  const fh_unpool_params *params = step->params;
  const fh_view *source = fh_view_of(step, FH_UNPOOL_SOURCE);
  const fh_view *out = fh_view_of(step, FH_UNPOOL_OUT);
  fh_emit_zeros(call, out);
  fh_selection selection;
  fh_selection_begin(&selection, out);
  selection.indexing.mode = params->adds ? FH_SCATTER_ADD : FH_SCATTER_REPLACE;
  fh_selection_append(&selection, 0, source->shape[0]);
  fh_selection_append(&selection, 1, source->shape[1]);
  fh_selection_append(&selection, FH_WALKS_NONE, source->shape[2]);
  fh_selection_pick(&selection, 2, fh_view_of(step, FH_UNPOOL_PLACES));
  fh_emit_scatter(call, &selection, source);
}
