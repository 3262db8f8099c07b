#include "base/settings.h"
#include "ops/rnn/lstm_cell.ops.h"
#include "plan/expect.h"
#include "plan/reduce.h"

enum { GATES = 4 };

// `view`, unless it is null, has the dtype of the [batch, hidden] tensor `cx`, and its shape with
// `width` times as many columns. A `view` of rank 1 is one such row.
static bool expect_like_state(fh_call *call, const fh_view *view, const fh_view *cx, int width) {
  if (!view) return fh_call_ok(call);
  const int last = view->rank - 1;
  if (!fh_expect_same_dtype(call, view, cx)) return false;
  const bool rows_match = view->rank == 1 || view->shape[0] == cx->shape[0];
  if (rows_match && view->shape[last] % width == 0 && view->shape[last] / width == cx->shape[1])
    return true;
  return fh_refuse(
      call, "%s has shape %s; expected [%s%shidden], where cx has shape [batch, hidden] = %s",
      fh_name_of(call, view).text, fh_shape_text(view).text, view->rank == 1 ? "" : "batch, ",
      width == 1 ? "" : "4 * ", fh_shape_text(cx).text);
}

// The quarters of the last axis, as [batch, hidden] views in the order i, g, f, o, wherever
// FOOTHILL_LSTM_GATES puts them.
static void split_gates(const fh_view *view, const fh_view *cx, fh_view gates[GATES]) {
  static const int places[][GATES] = {{0, 1, 2, 3}, {0, 2, 1, 3}};
  const int *place = places[fh_current_settings()->lstm_gates == FH_GATES_IFGO];
  const int64_t stride = view->stride[view->rank - 1];
  // Each is changed in place: copying a view that was just written stalls on the stores.
  for (fh_view *gate = gates; gate < gates + GATES; gate++) {
    *gate = *view;
    gate->rank = 2;
    gate->offset += *place++ * cx->shape[1] * stride;
    gate->shape[0] = cx->shape[0];
    gate->shape[1] = cx->shape[1];
    gate->stride[0] = view->rank == 2 ? view->stride[0] : 0;
    gate->stride[1] = stride;
  }
}

void fh_plan_thnn_fused_lstm_cell(fh_call *call, const fh_thnn_fused_lstm_cell_args *args) {
  const fh_view *cx = args->cx;
  const fh_view *gated[] = {args->input_gates, args->hidden_gates, args->storage_out,
                            args->input_bias_optional, args->hidden_bias_optional};
  enum { INPUT, HIDDEN, STORAGE, INPUT_BIAS, HIDDEN_BIAS, GATED };
  if (!gated[INPUT_BIAS] != !gated[HIDDEN_BIAS]) {
    fh_refuse(
        call,
        "only one of inputBiasOptional and hiddenBiasOptional is given; expected both or neither");
  }
  fh_view gates[GATED * GATES];
  for (int i = 0; i < GATED; i++) {
    if (!expect_like_state(call, gated[i], cx, GATES)) return;
    if (gated[i]) split_gates(gated[i], cx, &gates[i * GATES]);
  }
  if (expect_like_state(call, args->hy_out, cx, 1) &&
      expect_like_state(call, args->cy_out, cx, 1)) {
    fh_emit_lstm_cell(call, &gates[INPUT * GATES], &gates[HIDDEN * GATES], cx,
                      gated[INPUT_BIAS] ? &gates[INPUT_BIAS * GATES] : NULL, args->cy_out,
                      args->hy_out, &gates[STORAGE * GATES]);
  }
}

void fh_plan_thnn_fused_lstm_cell_backward(fh_call *call,
                                           const fh_thnn_fused_lstm_cell_backward_args *args) {
  const fh_view *cx = args->cx;
  expect_like_state(call, args->grad_hy_optional, cx, 1);
  expect_like_state(call, args->grad_cy_optional, cx, 1);
  expect_like_state(call, args->grad_bias_out, cx, GATES);
  expect_like_state(call, args->cy, cx, 1);
  expect_like_state(call, args->storage, cx, GATES);
  expect_like_state(call, args->grad_gates_out, cx, GATES);
  if (!expect_like_state(call, args->grad_cx_out, cx, 1)) return;
  fh_view gates[GATES], gradients[GATES];
  split_gates(args->storage, cx, gates);
  split_gates(args->grad_gates_out, cx, gradients);
  fh_emit_lstm_cell_backward(call, args->grad_hy_optional, args->grad_cy_optional, cx, args->cy,
                             gates, args->grad_cx_out, gradients);
  if (!args->grad_bias_out) return;
  const fh_view by_column = fh_view_transpose(args->grad_gates_out, 0, 1);
  fh_emit_sum(call, args->grad_bias_out, &by_column, NULL, 1);
}
