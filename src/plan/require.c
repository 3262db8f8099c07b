#include "plan/require.h"

#include "plan/indexing.h"

// Only 0 is an index into a table of one entry, so any device that can gather can check.
void fh_emit_require(fh_call *call, const fh_view *flags, const char *complaint) {
  const fh_view table = fh_add_constant(call, "0", ACL_INT32, 1, &(int32_t){0});
  const fh_view unused = fh_add_temporary(call, ACL_INT32, flags->rank, flags->shape);
  fh_selection selection;
  if (!fh_select_on_axis(call, &selection, &table, 0, flags)) return;
  call->plan->slots[flags->slot].complaint = complaint;
  fh_emit_gather(call, &unused, &selection);
}
