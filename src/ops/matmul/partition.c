#include "ops/matmul/partition.h"

#include "ops/matmul/grouped.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/scan.h"
#include "prim/grouped.h"

// Moves each bound to its group's number. Empty entries may repeat a number; others may not.
static void emit_renumbered(fh_call *call, const fh_view *numbers, int64_t count,
                            fh_partition *groups) {
  const fh_view listed = fh_add_temporary(call, ACL_INT64, 2, (int64_t[]){3, numbers->shape[0]});
  const fh_view moved = fh_add_temporary(call, ACL_INT64, 2, (int64_t[]){3, count});
  const fh_view rows[] = {fh_view_select(&listed, 0, 0), fh_view_select(&listed, 0, 1),
                          fh_view_select(&listed, 0, 2)};
  fh_emit_unless_empty(call, &groups->begins, &groups->ends, &rows[0], &rows[1], &rows[2]);
  fh_emit_zeros(call, &moved);
  fh_selection selection;
  if (!fh_select_on_axis(call, &selection, &moved, 1, numbers)) return;
  selection.indexing.mode = FH_SCATTER_ADD;
  fh_emit_scatter(call, &selection, &listed);
  const fh_view mentions = fh_view_select(&moved, 0, 2);
  fh_emit_index_check(call, &mentions, 2, false);
  groups->begins = fh_view_select(&moved, 0, 0);
  groups->ends = fh_view_select(&moved, 0, 1);
}

bool fh_emit_partition(fh_call *call, const fh_view *list, fh_group_list_type type, int64_t count,
                       int64_t extent, fh_partition *groups) {
  const bool is_numbered = type == FH_GROUP_NUMBERED_SIZES;
  const int64_t length = is_numbered ? list->shape[0] : count;
  if (!fh_expect_shape(call, list, 1 + is_numbered, (int64_t[]){length, 2}) ||
      !fh_expect_range(call, "the length of groupList", length, 1, INT32_MAX)) {
    return false;
  }
  const fh_view values = is_numbered ? fh_view_select(list, 1, 1) : *list;
  const fh_view bounds = fh_add_temporary(call, ACL_INT64, 1, (int64_t[]){length + 1});
  if (fh_call_ok(call)) call->plan->slots[bounds.slot].name = "the running total of groupList";
  const fh_view first = fh_view_select(&bounds, 0, 0);
  *groups = (fh_partition){fh_view_slice(&bounds, 0, 0, length, 1),
                           fh_view_slice(&bounds, 0, 1, length, 1),
                           fh_view_slice(&bounds, 0, length, 1, 1)};
  fh_emit_index_check(call, &values, extent + 1, false);
  fh_emit_zeros(call, &first);
  if (type == FH_GROUP_ENDS) {
    const fh_view sizes = fh_add_temporary(call, ACL_INT64, 1, &length);
    fh_emit_convert(call, &groups->ends, &values);
    fh_emit_group_sizes(call, &groups->begins, &groups->ends, &sizes);
    fh_emit_index_check(call, &sizes, extent + 1, false);
  } else {
    fh_emit_scan(call, FH_REDUCE_SUM, &groups->ends, &values, NULL);
    fh_emit_index_check(call, &groups->total, extent + 1, false);
  }
  if (is_numbered) {
    const fh_view numbers = fh_view_select(list, 1, 0);
    emit_renumbered(call, &numbers, count, groups);
  }
  return fh_call_ok(call);
}

fh_partition fh_one_group(const fh_partition *groups, int64_t group) {
  return (fh_partition){fh_view_slice(&groups->begins, 0, group, 1, 1),
                        fh_view_slice(&groups->ends, 0, group, 1, 1), groups->total};
}

static void add_step(fh_call *call, const fh_operand *of_product, const fh_grouped_params *params,
                     const fh_partition *groups) {
  fh_operand operands[FH_GROUPED_OPERANDS] = {
      [FH_GROUPED_BEGINS] = fh_reads(&groups->begins), [FH_GROUPED_ENDS] = fh_reads(&groups->ends)};
  for (int i = 0; i < FH_GROUPED_BEGINS; i++) {
    operands[i] = of_product[i];
    if (operands[i].access && params->cut_axis[i] != FH_NOT_CUT) operands[i].access |= FH_PARTLY;
  }
  fh_add_step(call, FH_PRIM_GROUPED, FH_GROUPED_OPERANDS, operands, params, sizeof *params);
}

void fh_emit_zeros_after(fh_call *call, const fh_partition *groups, const fh_view *out) {
  if (fh_view_count(out) == 0) return;
  const fh_partition rest = {groups->total,
                             fh_add_constant(call, "rows", ACL_INT64, 1, out->shape)};
  fh_view cleared = *out;
  if (out->dtype == ACL_INT32) cleared.dtype = ACL_FLOAT;  // whose zero has the same bits
  const fh_operand operands[FH_GEMM_OPERAND_COUNT] = {[FH_GEMM_OUT] = fh_writes(&cleared)};
  add_step(call, operands, &(fh_grouped_params){FH_PRIM_GEMM}, &rest);
}

static fh_operand reads_repeated(const fh_view *view, const int64_t shape[3]) {
  fh_operand operand = fh_reads(view);
  if (view) fh_view_broadcast(view, 3, shape, &operand.view);
  return operand;
}

void fh_emit_gemm_by_rows(fh_call *call, const fh_gemm *gemm, const fh_partition *groups) {
  const int64_t shape[] = {groups->begins.shape[0], gemm->out->shape[0], gemm->out->shape[1]};
  const fh_operand operands[FH_GEMM_OPERAND_COUNT] = {
      [FH_GEMM_OUT] = fh_writes(gemm->out),
      [FH_GEMM_A] = fh_reads(gemm->a),
      [FH_GEMM_B] = fh_reads(gemm->b),
      [FH_GEMM_ADDEND] = reads_repeated(gemm->addend, shape),
      [FH_GEMM_ROW_SCALE] = reads_repeated(gemm->row_scale, shape),
      [FH_GEMM_COLUMN_SCALE] = reads_repeated(gemm->column_scale, shape),
  };
  const fh_grouped_params params = {gemm->a->dtype == ACL_INT8 ? FH_PRIM_INT_GEMM : FH_PRIM_GEMM,
                                    ~(1U << FH_GEMM_OUT | 1U << FH_GEMM_A),
                                    {[FH_GEMM_B] = FH_NOT_CUT},
                                    .gemm = {gemm->alpha, gemm->beta}};
  add_step(call, operands, &params, groups);
}

void fh_emit_gemm_by_terms(fh_call *call, const fh_gemm *gemm, const fh_partition *groups) {
  if (fh_view_count(gemm->out) == 0) return;
  if (fh_view_count(gemm->a) == 0) return fh_emit_gemm(call, gemm);
  const fh_operand operands[FH_GEMM_OPERAND_COUNT] = {
      [FH_GEMM_OUT] = fh_writes(gemm->out),
      [FH_GEMM_A] = fh_reads(gemm->a),
      [FH_GEMM_B] = fh_reads(gemm->b),
      [FH_GEMM_ADDEND] = fh_reads(gemm->addend),
  };
  fh_grouped_params params = {FH_PRIM_GEMM, 1U << FH_GEMM_OUT | 1U << FH_GEMM_ADDEND,
                              .gemm = {gemm->alpha, gemm->beta}};
  for (int i = 0; i < FH_GEMM_OPERAND_COUNT; i++) params.cut_axis[i] = FH_NOT_CUT;
  params.cut_axis[FH_GEMM_A] = 1;
  params.cut_axis[FH_GEMM_B] = 0;
  add_step(call, operands, &params, groups);
}

void fh_emit_quant_gemm_by_rows(fh_call *call, const fh_operand operands[FH_QUANT_GEMM_OPERANDS],
                                fh_quant_gemm_params params, const fh_partition *groups) {
  fh_grouped_params grouped = {
      FH_PRIM_QUANT_GEMM, ~(1U << FH_QUANT_GEMM_X | 1U << FH_QUANT_GEMM_OUT), .quant_gemm = params};
  for (int i = 0; i < FH_QUANT_GEMM_OPERANDS; i++) {
    if (grouped.per_group >> i & 1) grouped.cut_axis[i] = FH_NOT_CUT;
  }
  add_step(call, operands, &grouped, groups);
}
