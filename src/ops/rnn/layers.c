// The four operators, in the terms of network.h.
#include "ops/rnn/network.h"
#include "ops/rnn/network.ops.h"

// The prototypes have no seed, and no room for a mask to reach the backward pass.
static void expect_no_dropout(fh_call *call, double dropout, bool train, int64_t layers) {
  if (dropout != 0 && train && layers > 1) {
    fh_refuse(call, "dropout is %g; dropout between layers is not implemented", dropout);
  }
}

static void take_lstm_states(fh_call *call, fh_view_list hx, fh_network *network) {
  if (hx.count != 0 && hx.count != FH_MOST_STATES) {
    fh_refuse(call, "hx has %d tensors; expected h and c", hx.count);
    return;
  }
  for (int i = 0; i < hx.count; i++) network->initial[i] = &hx.views[i];
}

void fh_plan_lstm(fh_call *call, const fh_lstm_args *args) {
  fh_network network = {
      &fh_lstm,
      args->input,
      args->batch_sizes,
      args->params,
      .has_biases = args->has_biases,
      .is_bidirectional = args->bidirectional,
      .is_batch_first = args->batch_first,
      .layers = args->num_layers,
      .has_record = args->train,
      .states = {{"hOut", args->h_out}, {"cOut", args->c_out}},
      .record = {{"iOut", args->i_out},
                 {"jOut", args->j_out},
                 {"fOut", args->f_out},
                 {"oOut", args->o_out}},
      .tanh_c = {"tanhcOut", args->tanhc_out},
      .output = args->output,
      .final = {args->hy, args->cy},
  };
  expect_no_dropout(call, args->dropout, args->train, args->num_layers);
  take_lstm_states(call, args->hx, &network);
  fh_plan_network(call, &network);
}

void fh_plan_lstm_backward(fh_call *call, const fh_lstm_backward_args *args) {
  fh_network network = {
      &fh_lstm,
      args->input,
      args->batch_sizes,
      args->params,
      .has_biases = args->has_biases,
      .is_bidirectional = args->bidirectional,
      .is_batch_first = args->batch_first,
      .layers = args->num_layers,
      .has_record = true,
      .states = {{"h", args->h}, {"c", args->c}},
      .record = {{"i", args->i}, {"j", args->j}, {"f", args->f}, {"o", args->o}},
      .tanh_c = {"tanhc", args->tanhc},
      .output = args->dy,
      .final = {args->dh, args->dc},
  };
  expect_no_dropout(call, args->dropout, args->train, args->num_layers);
  take_lstm_states(call, args->hx, &network);
  fh_plan_network_backward(call, &network, args->dx_out,
                           (const fh_view *[]){args->dhx_out, args->dcx_out}, args->dparams_out);
}

void fh_plan_gru(fh_call *call, const fh_gru_args *args) {
  const fh_network network = {
      &fh_gru,
      args->input,
      args->batch_sizes,
      args->params,
      .initial = {args->hx},
      .has_biases = args->has_biases,
      .is_bidirectional = args->bidirectional,
      .is_batch_first = args->batch_first,
      .layers = args->num_layers,
      .has_record = args->train,
      .states = {{"hOut", args->h_out}},
      .record = {{"rOut", args->r_out},
                 {"zOut", args->z_out},
                 {"nOut", args->n_out},
                 {"hnOut", args->hn_out}},
      .output = args->output,
      .final = {args->hy},
  };
  expect_no_dropout(call, args->dropout, args->train, args->num_layers);
  fh_plan_network(call, &network);
}

void fh_plan_gru_backward(fh_call *call, const fh_gru_backward_args *args) {
  const fh_network network = {
      &fh_gru,
      args->input,
      args->batch_sizes,
      args->params,
      .initial = {args->hx},
      .has_biases = args->has_biases,
      .is_bidirectional = args->bidirectional,
      .is_batch_first = args->batch_first,
      .layers = args->num_layers,
      .has_record = true,
      .states = {{"h", args->h}},
      .record = {{"r", args->r}, {"z", args->z}, {"n", args->n}, {"hn", args->hn}},
      .output = args->dy,
      .final = {args->dh},
  };
  fh_plan_network_backward(call, &network, args->dx_out, (const fh_view *[]){args->dhx_out, NULL},
                           args->dparams_out);
}
