// The arguments that aclnnLSTM, aclnnGRU and their backward forms have in common.
#pragma once

#include "ops/rnn/sweep.h"

typedef struct {
  const char *name;
  fh_view_list list;
} fh_named_list;

typedef struct {
  const fh_cell *cell;
  const fh_view *input, *batch_sizes;
  fh_view_list params;
  const fh_view *initial[FH_MOST_STATES];
  bool has_biases, is_bidirectional, is_batch_first;
  int64_t layers;
  bool has_record;
  fh_named_list states[FH_MOST_STATES], record[FH_RECORDED], tanh_c;
  // The results or, for the backward pass, their gradients.
  const fh_view *output, *final[FH_MOST_STATES];
} fh_network;

void fh_plan_network(fh_call *call, const fh_network *network);

void fh_plan_network_backward(fh_call *call, const fh_network *network, const fh_view *by_input,
                              const fh_view *const by_initial[FH_MOST_STATES],
                              fh_view_list by_params);
