// One direction of one recurrent layer, forward or backward, in FP32 whatever the operands' dtypes.
// T counts the steps, B the batch, I the input's features and H the state's.
#pragma once

#include "plan/call.h"

enum { FH_RECORDED = 4, FH_MOST_STATES = 2 };

// One step. Every view is [B, H]; `record` has what the backward step needs of the forward one.
typedef struct {
  fh_view from_input[FH_RECORDED], from_state[FH_RECORDED];  // the products, gate by gate
  fh_view before[FH_MOST_STATES], after[FH_MOST_STATES];
  fh_view record[FH_RECORDED];
} fh_cell_step;

// The gradients of its products and of `before`, from those of `after`. The latter two share
// `by_states`. What reaches the first state through its product is added afterwards.
typedef struct {
  fh_cell_step step;  // whose products receive their gradients
  const fh_view *by_output, *live;
  const fh_view *by_states;
} fh_cell_gradient;

typedef struct {
  int gates, states;
  int place[FH_RECORDED];  // of each recorded value, among the blocks of the weights' rows
  bool sums_products;      // so that the two have one gradient
  void (*forward)(fh_call *call, const fh_cell_step *step);
  void (*backward)(fh_call *call, const fh_cell_gradient *gradient);
} fh_cell;

// The LSTM's states are h and c, and it records i, g, f and o. The GRU records r, z, n and the
// state's product for n.
extern const fh_cell fh_lstm, fh_gru;

// PyTorch's layout: [gates * H, I], [gates * H, H], and two optional [gates * H].
typedef struct {
  const fh_view *input, *state, *input_bias, *state_bias;
} fh_cell_weights;

// The caller has checked the shapes. A null input is zero, and a null output is not wanted.
typedef struct {
  const fh_cell *cell;
  bool is_reversed;
  const fh_view *x;  // [T, B, I]
  fh_cell_weights weights;
  const fh_view *initial[FH_MOST_STATES];  // [B, H]
  const fh_view *live;  // broadcasts to [T, B, H]. Where it is 0, the states wait and y is 0
  // [T, B, H]: the forward sweep writes them, and the backward one reads them.
  const fh_view *states[FH_MOST_STATES], *record[FH_RECORDED];
} fh_sweep;

typedef struct {
  const fh_view *y;                      // [T, B, H]
  const fh_view *final[FH_MOST_STATES];  // [B, H]
  const fh_view *tanh_c;                 // [T, B, H], of an LSTM
} fh_sweep_results;

void fh_emit_sweep(fh_call *call, const fh_sweep *sweep, const fh_sweep_results *results);

typedef struct {
  const fh_view *x;
  bool adds_to_x;
  fh_cell_weights weights;
  const fh_view *initial[FH_MOST_STATES];
} fh_sweep_gradients;

// `given` holds the gradients of the results.
void fh_emit_sweep_backward(fh_call *call, const fh_sweep *sweep, const fh_sweep_results *given,
                            const fh_sweep_gradients *wanted);
