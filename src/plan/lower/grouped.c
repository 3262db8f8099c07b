// A plan cannot see the groups' extents, so each group multiplies everything, and a mask keeps its
// own part. That is as many times the arithmetic as there are groups.
#include "prim/grouped.h"

#include "plan/lower/lower.h"
#include "plan/lower/products.ops.h"
#include "plan/map.h"

// out = x within the group, and elsewhere `other`, or zero.
static void emit_masked(fh_call *call, const fh_step *step, int64_t group, int axis,
                        const fh_view *x, const fh_view *other, const fh_view *out) {
  const fh_view begin = fh_view_select(fh_view_of(step, FH_GROUPED_BEGINS), 0, group);
  const fh_view end = fh_view_select(fh_view_of(step, FH_GROUPED_ENDS), 0, group);
  fh_view places = fh_ramp(x->shape[axis], 0, 1);
  places = fh_view_insert_axis(&places, !axis, 1);
  fh_emit_keep_group(call, fh_compute_type(x->dtype), x, other, &places, &begin, &end, out);
}

void fh_lower_grouped(fh_call *call, const fh_step *step) {
  const fh_grouped_params *params = step->params;
  const int written = params->product == FH_PRIM_QUANT_GEMM ? FH_QUANT_GEMM_OUT : FH_GEMM_OUT;
  const bool cuts_rows = params->cut_axis[written] != FH_NOT_CUT;
  for (int64_t group = 0; group < fh_group_count(step) && fh_call_ok(call); group++) {
    fh_group_step one;
    fh_select_group(step, group, &one);
    const fh_view out = one.operands[written].view;
    for (int i = 0; i < FH_GROUPED_BEGINS; i++) {
      const fh_view whole = one.operands[i].view;
      if (cuts_rows ? i != written : params->cut_axis[i] == FH_NOT_CUT) continue;
      one.operands[i].view = fh_add_temporary(call, whole.dtype, whole.rank, whole.shape);
      if (cuts_rows) continue;
      emit_masked(call, step, group, params->cut_axis[i], &whole, NULL, &one.operands[i].view);
    }
    fh_add_step(call, one.step.prim, FH_GROUPED_BEGINS, one.operands, one.step.params,
                one.step.params_size);
    if (cuts_rows) emit_masked(call, step, group, 0, &one.operands[written].view, &out, &out);
  }
}
