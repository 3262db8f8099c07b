// One recurrent layer in one direction, forward and backward. The weights are the transposes of
// PyTorch's, with the gates in its order.
#include <string.h>

#include "ops/aclop/aclop.h"
#include "ops/rnn/sweep.h"
#include "plan/expect.h"

// clang-format off
#define IN(name) {name, FH_IN, FH_FLOATS}
#define OPTIONAL(name) {name, FH_IN | FH_OPTIONAL, FH_FLOATS}
#define UNREAD(name) {name, FH_IN | FH_OPTIONAL, FH_SCALAR_DTYPES}
#define OUT(name) {name, FH_OUT, FH_FLOATS}
// clang-format on

// A layer's tensors, as they are checked. The caller's are taken in order.
typedef struct {
  fh_call *call;
  const fh_view *const *next;
  int64_t steps, batch, features, hidden, width;
  fh_view kept[2 * FH_ACLOP_MOST_TENSORS];
  int kept_count;
  fh_sweep sweep;
} layer;

static const fh_view *keep(layer *l, fh_view view) {
  l->kept[l->kept_count] = view;
  return &l->kept[l->kept_count++];
}

// Null if it is absent or refused.
static const fh_view *take(layer *l, int rank, const int64_t *shape) {
  const fh_view *given = *l->next++;
  fh_view shaped;
  return given && fh_expect_shape_loosely(l->call, given, rank, shape, &shaped) ? keep(l, shaped)
                                                                                : NULL;
}

static const fh_view *take_input(layer *l) {
  return take(l, 3, (int64_t[]){l->steps, l->batch, l->features});
}

static const fh_view *take_sequence(layer *l) {
  return take(l, 3, (int64_t[]){l->steps, l->batch, l->hidden});
}

static const fh_view *take_state(layer *l) { return take(l, 2, (int64_t[]){l->batch, l->hidden}); }
static const fh_view *take_bias(layer *l) { return take(l, 1, &l->width); }

static const fh_view *take_matrix(layer *l, int64_t rows) {
  const fh_view *matrix = take(l, 2, (int64_t[]){rows, l->width});
  return matrix ? keep(l, fh_view_transpose(matrix, 0, 1)) : NULL;
}

static void take_separate_weights(layer *l, fh_cell_weights *weights) {
  weights->input = take_matrix(l, l->features);
  weights->state = take_matrix(l, l->hidden);
}

static void take_stacked_weights(layer *l, fh_cell_weights *weights) {
  const fh_view *both = take_matrix(l, l->features + l->hidden);
  if (!both) return;
  weights->input = keep(l, fh_view_slice(both, 1, 0, l->features, 1));
  weights->state = keep(l, fh_view_slice(both, 1, l->features, l->hidden, 1));
}

static void take_record(layer *l, const int order[FH_RECORDED]) {
  for (int i = 0; i < FH_RECORDED; i++) l->sweep.record[order[i]] = take_sequence(l);
}

static const int lstm_order[] = {0, 1, 2, 3}, gru_order[] = {1, 0, 2, 3};

// torch_npu passes a tensor of rank 0 for an input that it does not mean.
static void take_mask(layer *l) {
  if (*l->next && (*l->next)->rank == 0) {
    l->next++;
  } else {
    l->sweep.live = take_sequence(l);
  }
}

static void take_placeholders(layer *l, int count) {
  for (; count > 0; count--, l->next++) {
    if (!*l->next || (*l->next)->rank == 0) continue;
    fh_refuse(l->call, "%s is not implemented", fh_name_of(l->call, *l->next).text);
  }
}

// Takes x, and finds the sizes from it and from the weights that follow.
static bool begin(layer *l, fh_call *call, const fh_cell *cell, const fh_view *const *tensors,
                  const fh_attributes *attributes) {
  const fh_view *weights = tensors[1];
  fh_view x = *tensors[0];
  if (x.rank == 2) x = fh_view_insert_axis(&x, 0, 1);
  if (x.rank != 3 || weights->rank != 2) {
    fh_refuse(call, "x has shape %s and its weights %s; expected ranks 3 and 2",
              fh_shape_text(&x).text, fh_shape_text(weights).text);
    return false;
  }
  const int64_t hidden = weights->shape[1] / cell->gates;
  const char *direction = fh_attribute(attributes, "direction");
  *l = (layer){call, tensors, x.shape[0], x.shape[1], x.shape[2], hidden, cell->gates * hidden};
  l->sweep = (fh_sweep){cell, direction && strcmp(direction, "REDIRECTIONAL") == 0};
  l->sweep.x = take_input(l);
  return fh_expect_range(call, "the number of steps in x", l->steps, 1, INT32_MAX);
}

// ---- LSTM

static const fh_attribute_rule lstm_rules[] = {
    {"cell_type", "LSTM|true"},  // torch_npu passes one such string as a truth
    {"direction", "UNIDIRECTIONAL|REDIRECTIONAL"},
    {"cell_depth", "0|1"},
    {"use_peephole", "false"},
    {"keep_prob", "1|-1"},
    {"cell_clip", "-1"},
    {"num_proj", "0"},
    {"time_major", "true"},
    {"activation", "tanh"},
    {"recurrent_activation", "sigmoid"},
    {"forget_bias", "0"},
    {"gate_order", "ifjo|ifco"},
    {"stateful", "false"},
    {"merge_mode", "concat"},
    {"is_training"},
    {0},
};

// What follows the weights.
static void finish_lstm(layer *l) {
  fh_sweep *sweep = &l->sweep;
  sweep->weights.input_bias = take_bias(l);
  take_mask(l);
  for (int i = 0; i < FH_MOST_STATES; i++) sweep->initial[i] = take_state(l);
  fh_sweep_results results = {.y = take_sequence(l)};
  for (int i = 0; i < FH_MOST_STATES; i++) sweep->states[i] = take_sequence(l);
  take_record(l, lstm_order);
  results.tanh_c = take_sequence(l);
  if (fh_call_ok(l->call)) fh_emit_sweep(l->call, sweep, &results);
}

static void plan_rnn(fh_call *call, const fh_view *const *tensors,
                     const fh_attributes *attributes) {
  layer l;
  if (!begin(&l, call, &fh_lstm, tensors, attributes)) return;
  take_stacked_weights(&l, &l.sweep.weights);
  finish_lstm(&l);
}

static void plan_rnn_v2(fh_call *call, const fh_view *const *tensors,
                        const fh_attributes *attributes) {
  layer l;
  if (!begin(&l, call, &fh_lstm, tensors, attributes)) return;
  take_separate_weights(&l, &l.sweep.weights);
  finish_lstm(&l);
}

// From y to the gradients of the results.
static fh_sweep_results take_forward_pass(layer *l) {
  fh_sweep *sweep = &l->sweep;
  take_sequence(l);
  for (int i = 0; i < sweep->cell->states; i++) sweep->initial[i] = take_state(l);
  for (int i = 0; i < sweep->cell->states; i++) sweep->states[i] = take_sequence(l);
  fh_sweep_results given = {.y = take_sequence(l)};
  for (int i = 0; i < sweep->cell->states; i++) given.final[i] = take_state(l);
  return given;
}

// From the gradient of x on.
static void finish_backward(layer *l, const fh_sweep_results *given, fh_cell_weights by_weights) {
  fh_sweep_gradients wanted = {.x = take_input(l), .weights = by_weights};
  for (int i = 0; i < l->sweep.cell->states; i++) wanted.initial[i] = take_state(l);
  if (fh_call_ok(l->call)) fh_emit_sweep_backward(l->call, &l->sweep, given, &wanted);
}

static void finish_lstm_backward(layer *l, void (*take_weights)(layer *, fh_cell_weights *)) {
  const fh_sweep_results given = take_forward_pass(l);
  take_record(l, lstm_order);
  take_sequence(l);
  take_mask(l);
  take_placeholders(l, 4);
  fh_cell_weights by_weights = {0};
  take_weights(l, &by_weights);
  by_weights.input_bias = take_bias(l);
  finish_backward(l, &given, by_weights);
}

static void plan_rnn_grad(fh_call *call, const fh_view *const *tensors,
                          const fh_attributes *attributes) {
  layer l;
  if (!begin(&l, call, &fh_lstm, tensors, attributes)) return;
  take_stacked_weights(&l, &l.sweep.weights);
  take_bias(&l);
  finish_lstm_backward(&l, take_stacked_weights);
}

static void plan_rnn_v2_grad(fh_call *call, const fh_view *const *tensors,
                             const fh_attributes *attributes) {
  layer l;
  if (!begin(&l, call, &fh_lstm, tensors, attributes)) return;
  take_separate_weights(&l, &l.sweep.weights);
  finish_lstm_backward(&l, take_separate_weights);
}

// clang-format off
static const fh_parameter rnn[] = {
    IN("x"), IN("w"), OPTIONAL("b"), OPTIONAL("seq_length"), OPTIONAL("init_h"), OPTIONAL("init_c"),
    OUT("y"), OUT("h"), OUT("c"), OUT("i"), OUT("j"), OUT("f"), OUT("o"), OUT("tanhc"), {0}};

static const fh_parameter rnn_v2[] = {
    IN("x"), IN("w_ih"), IN("w_hh"), OPTIONAL("b"), OPTIONAL("seq_length"), OPTIONAL("init_h"),
    OPTIONAL("init_c"),
    OUT("y"), OUT("h"), OUT("c"), OUT("i"), OUT("j"), OUT("f"), OUT("o"), OUT("tanhc"), {0}};

static const fh_parameter rnn_grad[] = {
    IN("x"), IN("w"), IN("b"), IN("y"), IN("init_h"), IN("init_c"), IN("h"), IN("c"), IN("dy"),
    IN("dh"), IN("dc"), IN("i"), IN("j"), IN("f"), IN("o"), IN("tanhc"), OPTIONAL("seq_length"),
    UNREAD("mask"), UNREAD("wci"), UNREAD("wcf"), UNREAD("wco"),
    OUT("dw"), OUT("db"), OUT("dx"), OUT("dh_prev"), OUT("dc_prev"), {0}};

static const fh_parameter rnn_v2_grad[] = {
    IN("x"), IN("w_ih"), IN("w_hh"), IN("y"), IN("init_h"), IN("init_c"), IN("h"), IN("c"),
    IN("dy"), IN("dh"), IN("dc"), IN("i"), IN("j"), IN("f"), IN("o"), IN("tanhc"),
    OPTIONAL("seq_length"), UNREAD("wci"), UNREAD("wcf"), UNREAD("wco"), UNREAD("mask"),
    OUT("dw_ih"), OUT("dw_hh"), OUT("db"), OUT("dx"), OUT("dh_prev"), OUT("dc_prev"), {0}};
// clang-format on

// ---- GRU

static const fh_attribute_rule gru_rules[] = {
    {"direction", "UNIDIRECTIONAL"},
    {"cell_depth", "1"},
    {"keep_prob", "1"},
    {"cell_clip", "-1"},
    {"num_proj", "0"},
    {"time_major", "true"},
    {"activation", "tanh"},
    {"gate_order", "rzh"},
    {"reset_after", "true"},
    {"bias_type"},
    {"is_training"},
    {0},
};

static void plan_gru(fh_call *call, const fh_view *const *tensors,
                     const fh_attributes *attributes) {
  layer l;
  if (!begin(&l, call, &fh_gru, tensors, attributes)) return;
  take_separate_weights(&l, &l.sweep.weights);
  l.sweep.weights.input_bias = take_bias(&l);
  l.sweep.weights.state_bias = take_bias(&l);
  take_placeholders(&l, 1);
  l.sweep.initial[0] = take_state(&l);
  const fh_sweep_results results = {.y = take_sequence(&l)};
  l.sweep.states[0] = take_sequence(&l);
  take_record(&l, gru_order);
  if (fh_call_ok(call)) fh_emit_sweep(call, &l.sweep, &results);
}

static void plan_gru_grad(fh_call *call, const fh_view *const *tensors,
                          const fh_attributes *attributes) {
  layer l;
  if (!begin(&l, call, &fh_gru, tensors, attributes)) return;
  take_separate_weights(&l, &l.sweep.weights);
  const fh_sweep_results given = take_forward_pass(&l);
  take_record(&l, gru_order);
  take_placeholders(&l, 2);
  fh_cell_weights by_weights = {0};
  take_separate_weights(&l, &by_weights);
  by_weights.input_bias = take_bias(&l);
  by_weights.state_bias = take_bias(&l);
  finish_backward(&l, &given, by_weights);
}

// clang-format off
static const fh_parameter gru[] = {
    IN("x"), IN("w_ih"), IN("w_hh"), OPTIONAL("b_ih"), OPTIONAL("b_hh"), UNREAD("seq_length"),
    OPTIONAL("init_h"),
    OUT("y"), OUT("h"), OUT("update"), OUT("reset"), OUT("new"), OUT("hidden_new"), {0}};

static const fh_parameter gru_grad[] = {
    IN("x"), IN("w_ih"), IN("w_hh"), IN("y"), IN("init_h"), IN("h"), IN("dy"), IN("dh"),
    IN("update"), IN("reset"), IN("new"), IN("hidden_new"), UNREAD("seq_length"), UNREAD("mask"),
    OUT("dw_ih"), OUT("dw_hh"), OUT("db_ih"), OUT("db_hh"), OUT("dx"), OUT("dh_prev"), {0}};
// clang-format on

const fh_aclop fh_recurrent_aclops[] = {
    {{"DynamicRNN", rnn}, lstm_rules, plan_rnn},
    {{"DynamicRNNV2", rnn_v2}, lstm_rules, plan_rnn_v2},
    {{"DynamicRNNGrad", rnn_grad}, lstm_rules, plan_rnn_grad},
    {{"DynamicRNNV2Grad", rnn_v2_grad}, lstm_rules, plan_rnn_v2_grad},
    {{"DynamicGRUV2", gru}, gru_rules, plan_gru},
    {{"DynamicGRUV2Grad", gru_grad}, gru_rules, plan_gru_grad},
    {{0}},
};
