#include "ops/rnn/lstm_cell.ops.h"
#include "ops/rnn/sweep.h"
#include "ops/rnn/sweep.ops.h"

enum { H, C };

static void lstm_forward(fh_call *call, const fh_cell_step *step) {
  fh_emit_lstm_cell(call, step->from_input, step->from_state, &step->before[C], NULL,
                    &step->after[C], &step->after[H], step->record);
}

static void lstm_backward(fh_call *call, const fh_cell_gradient *gradient) {
  const fh_cell_step *step = &gradient->step;
  fh_emit_lstm_step_backward(call, gradient->by_output, gradient->live, gradient->by_states,
                             &step->before[C], &step->after[C], step->record, gradient->by_states,
                             step->from_input);
}

static void gru_forward(fh_call *call, const fh_cell_step *step) {
  fh_emit_gru_cell(call, step->from_input, step->from_state, step->before, step->after,
                   step->record);
}

static void gru_backward(fh_call *call, const fh_cell_gradient *gradient) {
  const fh_cell_step *step = &gradient->step;
  fh_emit_gru_step_backward(call, gradient->by_output, gradient->live, gradient->by_states,
                            step->before, step->record, gradient->by_states, step->from_input,
                            step->from_state);
}

const fh_cell fh_lstm = {4, 2, {0, 2, 1, 3}, true, lstm_forward, lstm_backward};
const fh_cell fh_gru = {3, 1, {0, 1, 2, 3}, false, gru_forward, gru_backward};
