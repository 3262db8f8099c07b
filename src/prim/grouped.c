#include "prim/grouped.h"

#include "base/arith.h"
#include "prim/indexing.h"

_Static_assert((int)FH_QUANT_GEMM_OPERANDS == FH_GROUPED_BEGINS, "the products share their room");

void fh_select_group(const fh_step *step, int64_t group, fh_group_step *found) {
  fh_grouped_params *params = step->params;
  const bool is_quant = params->product == FH_PRIM_QUANT_GEMM;
  found->step =
      (fh_step){params->product, FH_GROUPED_BEGINS, found->operands, &params->gemm,
                .params_size = is_quant ? sizeof params->quant_gemm : sizeof params->gemm};
  for (int i = 0; i < FH_GROUPED_BEGINS; i++) {
    fh_operand *operand = &found->operands[i];
    *operand = step->operands[i];
    operand->access &= ~FH_PARTLY;
    if (operand->access && params->per_group >> i & 1) {
      operand->view = fh_view_select(&operand->view, 0, group);
    }
  }
}

static int64_t bound(const fh_step *step, int operand, int64_t group, char *const *bases) {
  const fh_view *bounds = fh_view_of(step, operand);
  return fh_max(fh_read_index(bounds, bases, group * bounds->stride[0]), 0);
}

bool fh_find_group(const fh_step *step, int64_t group, char *const *bases, fh_group_step *found) {
  const fh_grouped_params *params = step->params;
  const int64_t begin = bound(step, FH_GROUPED_BEGINS, group, bases);
  const int64_t end = bound(step, FH_GROUPED_ENDS, group, bases);
  fh_select_group(step, group, found);
  for (int i = 0; i < FH_GROUPED_BEGINS; i++) {
    fh_operand *operand = &found->operands[i];
    const int axis = params->cut_axis[i];
    if (!operand->access || axis == FH_NOT_CUT) continue;
    const int64_t count = fh_min(end, operand->view.shape[axis]) - begin;
    if (count > 0) {
      operand->view = fh_view_slice(&operand->view, axis, begin, count, 1);
    } else if (operand->access & FH_WRITE) {
      return false;
    } else {
      operand->access = FH_ABSENT;
    }
  }
  return true;
}

void fh_grouped_footprint(const fh_step *step, int operand, char *const *bases,
                          fh_view_visitor *visit, void *context) {
  for (int64_t group = 0; group < fh_group_count(step); group++) {
    fh_group_step found;
    if (fh_find_group(step, group, bases, &found) && found.operands[operand].access) {
      visit(context, &found.operands[operand].view);
    }
  }
}
