#include "plan/gemm.h"

#include "base/arith.h"

// The last two axes, counted from the end.
enum { ROWS = 2, COLUMNS = 1 };

// Gives `operand` the batch axes of `out` and then `tail`, repeating `view` to fit.
static void set_input(fh_operand *operand, const fh_view *view, const fh_view *out, int tail_rank,
                      const int64_t *tail) {
  operand->access = view ? FH_READ : FH_ABSENT;
  if (!view) return;
  // Written in place: fh_view_broadcast's checks and copies would be a tenth of a tiny product.
  fh_view *repeated = &operand->view;
  const int batch_rank = out->rank - 2, rank = batch_rank + tail_rank;
  repeated->slot = view->slot;
  repeated->dtype = view->dtype;
  repeated->rank = rank;
  repeated->offset = view->offset;
  for (int axis = 0, own = view->rank - rank; axis < rank; axis++, own++) {
    repeated->shape[axis] = axis < batch_rank ? out->shape[axis] : tail[axis - batch_rank];
    repeated->stride[axis] = own >= 0 && view->shape[own] > 1 ? view->stride[own] : 0;
  }
}

static void drop_axis(fh_view *view, int axis) {
  view->rank--;
  for (int i = axis; i < view->rank; i++) {
    view->shape[i] = view->shape[i + 1];
    view->stride[i] = view->stride[i + 1];
  }
}

// Whether walking `outer`, and within it `inner`, takes even steps.
static bool walks_as_one(const fh_view *view, int outer, int inner) {
  int64_t run;
  return view->shape[outer] == 1 || view->shape[inner] == 1 ||
         (fh_mul_fits(view->shape[inner], view->stride[inner], &run) && run == view->stride[outer]);
}

// Makes `target` cover `axis` too, which goes.
static void join_axes(fh_view *view, int axis, int target, bool axis_is_inner) {
  if (view->shape[axis] > 1 && (axis_is_inner || view->shape[target] == 1)) {
    view->stride[target] = view->stride[axis];
  }
  view->shape[target] *= view->shape[axis];
  drop_axis(view, axis);
}

// Where `b` repeats along a batch axis, that axis is only more rows, which then share one pass over
// `b`. Likewise `a` and columns.
static bool fold_batch_axis(fh_operand *operands, int axis, int side, bool axis_is_inner) {
  fh_operand *shared = &operands[side == ROWS ? FH_GEMM_B : FH_GEMM_A];
  const fh_operand *scale = &operands[side == ROWS ? FH_GEMM_COLUMN_SCALE : FH_GEMM_ROW_SCALE];
  if (shared->view.shape[axis] > 1 &&
      (shared->view.stride[axis] || (scale->access && scale->view.stride[axis]))) {
    return false;
  }
  for (const fh_operand *each = operands; each < operands + FH_GEMM_OPERAND_COUNT; each++) {
    if (!each->access || each == shared) continue;
    const int target = each->view.rank - side;
    if (!walks_as_one(&each->view, axis_is_inner ? target : axis, axis_is_inner ? axis : target)) {
      return false;
    }
  }
  for (fh_operand *each = operands; each < operands + FH_GEMM_OPERAND_COUNT; each++) {
    if (!each->access || each == shared) continue;
    join_axes(&each->view, axis, each->view.rank - side, axis_is_inner);
  }
  drop_axis(&shared->view, axis);
  return true;
}

static void fold_batch_axes(fh_operand *operands) {
  for (int axis = operands[FH_GEMM_OUT].view.rank - 3; axis >= 0; axis--) {
    if (fold_batch_axis(operands, axis, ROWS, false)) continue;
    if (fold_batch_axis(operands, axis, ROWS, true)) continue;
    fold_batch_axis(operands, axis, COLUMNS, false);
  }
}

static void fold_reduce_axis(fh_view *a, fh_view *b) {
  const int axis = a->rank - 3, a_depth = a->rank - COLUMNS, b_depth = b->rank - ROWS;
  if (!walks_as_one(a, axis, a_depth) || !walks_as_one(b, axis, b_depth)) return;
  join_axes(a, axis, a_depth, false);
  join_axes(b, axis, b_depth, false);
}

static int64_t reduce_count(const fh_gemm *gemm) {
  if (!gemm->reduces) return 1;
  const int64_t of_a = gemm->a->shape[gemm->a->rank - 3];
  return of_a == 1 ? gemm->b->shape[gemm->b->rank - 3] : of_a;
}

// Broadcasting can make more terms than either operand has elements.
static bool expect_countable(fh_call *call, const fh_view *out, int64_t r, int64_t k) {
  int64_t count;
  return (fh_mul_fits(r, k, &count) && fh_mul_fits(count, fh_view_count(out), &count)) ||
         fh_refuse(call, "the product for %s has more than 2^63 terms", fh_name_of(call, out).text);
}

void fh_emit_gemm(fh_call *call, const fh_gemm *gemm) {
  const fh_view *out = gemm->out;
  if (!fh_call_ok(call) || fh_view_count(out) == 0) return;
  const int64_t m = out->shape[out->rank - ROWS], n = out->shape[out->rank - COLUMNS];
  const int64_t r = reduce_count(gemm), k = gemm->a->shape[gemm->a->rank - COLUMNS];
  if (!expect_countable(call, out, r, k)) return;
  const bool multiplies = gemm->alpha != 0 && r > 0 && k > 0;

  const fh_gemm_params params = {gemm->alpha, gemm->beta, call->rounding, gemm->may_round};
  const fh_prim prim = multiplies && gemm->a->dtype == ACL_INT8 ? FH_PRIM_INT_GEMM : FH_PRIM_GEMM;
  fh_step *step = fh_add_step(call, prim, FH_GEMM_OPERAND_COUNT, NULL, &params, sizeof params);
  if (!step) return;
  fh_operand *operands = step->operands;
  const int64_t a_tail[] = {r, m, k}, b_tail[] = {r, k, n}, tail[] = {m, n};
  const int rank = 2 + gemm->reduces, first = !gemm->reduces;
  operands[FH_GEMM_OUT] = fh_writes(out);
  set_input(&operands[FH_GEMM_A], multiplies ? gemm->a : NULL, out, rank, a_tail + first);
  set_input(&operands[FH_GEMM_B], multiplies ? gemm->b : NULL, out, rank, b_tail + first);
  set_input(&operands[FH_GEMM_ADDEND], gemm->beta != 0 ? gemm->addend : NULL, out, 2, tail);
  set_input(&operands[FH_GEMM_ROW_SCALE], multiplies ? gemm->row_scale : NULL, out, 2, tail);
  set_input(&operands[FH_GEMM_COLUMN_SCALE], multiplies ? gemm->column_scale : NULL, out, 2, tail);
  if (!multiplies) return;
  if (gemm->reduces) fold_reduce_axis(&operands[FH_GEMM_A].view, &operands[FH_GEMM_B].view);
  fold_batch_axes(operands);
}
