// Stacks of recurrent layers. Their sweeps are numbered as PyTorch numbers its states: by layer,
// and within it by direction.
#include "ops/rnn/network.h"

#include <inttypes.h>

#include "ops/rnn/network.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/map.h"

// What the checks work out.
typedef struct {
  const fh_network *net;
  int64_t steps, batch, hidden, directions, sweeps, params_each;
  bool is_packed;
  fh_view x, live;
} stack;

// A sequence as [T, B, features]. A packed one keeps its padding, as torch_npu leaves it.
static fh_view time_major(const stack *s, const fh_view *view) {
  if (view->rank == 2) return fh_view_split_axis(view, 0, s->steps);
  return s->net->is_batch_first ? fh_view_transpose(view, 0, 1) : *view;
}

static bool expect_count(fh_call *call, const char *name, fh_view_list list, int64_t count) {
  if (list.count == count) return fh_call_ok(call);
  return fh_refuse(call, "%s has %d tensors; expected %" PRId64, name, list.count, count);
}

static bool expect_input(fh_call *call, stack *s) {
  const fh_view *input = s->net->input, *sizes = s->net->batch_sizes;
  s->is_packed = sizes && sizes->shape[0] > 0;
  s->steps = s->is_packed ? sizes->shape[0] : 0;
  if (input->rank != (s->is_packed ? 2 : 3) || (s->is_packed && input->shape[0] % s->steps)) {
    return fh_refuse(call, "input has shape %s; expected %s", fh_shape_text(input).text,
                     s->is_packed ? "[steps * batch, features], with a step for each of batchSizes"
                                  : "rank 3, without batchSizes");
  }
  s->x = time_major(s, input);
  s->steps = s->x.shape[0];
  s->batch = s->x.shape[1];
  return fh_expect_range(call, "the number of steps in input", s->steps, 1, INT32_MAX);
}

static bool expect_params(fh_call *call, const stack *s, const char *name, fh_view_list params) {
  if (!expect_count(call, name, params, s->sweeps * s->params_each)) return false;
  const int64_t rows = s->net->cell->gates * s->hidden;
  for (int64_t i = 0; i < params.count; i++) {
    const bool is_first_layer = i / s->params_each < s->directions;
    const int64_t features = is_first_layer ? s->x.shape[2] : s->directions * s->hidden;
    const int64_t role = i % s->params_each;
    fh_expect_shape(call, &params.views[i], role < 2 ? 2 : 1,
                    (int64_t[]){rows, role == 0 ? features : s->hidden});
  }
  return fh_call_ok(call);
}

static void expect_states(fh_call *call, const stack *s, const fh_view *const *states) {
  for (int i = 0; i < s->net->cell->states; i++) {
    if (states[i]) fh_expect_shape(call, states[i], 3, (int64_t[]){s->sweeps, s->batch, s->hidden});
  }
}

static void expect_saved(fh_call *call, const stack *s, const fh_named_list *saved) {
  if (!saved->name || !expect_count(call, saved->name, saved->list, s->sweeps)) return;
  for (int64_t i = 0; i < s->sweeps; i++) {
    fh_expect_shape(call, &saved->list.views[i], 3, (int64_t[]){s->steps, s->batch, s->hidden});
  }
}

static bool expect_network(fh_call *call, const fh_network *net, stack *s) {
  *s = (stack){net, .directions = 1 + net->is_bidirectional, .params_each = 2 << net->has_biases};
  s->sweeps = net->layers * s->directions;
  if (!expect_input(call, s) ||
      !expect_count(call, "params", net->params, s->sweeps * s->params_each)) {
    return false;
  }
  s->hidden = net->params.views[0].shape[0] / net->cell->gates;
  if (!expect_params(call, s, "params", net->params)) return false;
  expect_states(call, s, net->initial);
  expect_states(call, s, net->final);
  if (net->output) {
    const int64_t outer = net->is_batch_first ? s->batch : s->steps;
    const int64_t shape[] = {outer, s->steps + s->batch - outer, s->directions * s->hidden};
    fh_expect_shape(call, net->output, 3, shape);
  }
  if (net->has_record) {
    for (int i = 0; i < FH_MOST_STATES; i++) expect_saved(call, s, &net->states[i]);
    for (int i = 0; i < FH_RECORDED; i++) expect_saved(call, s, &net->record[i]);
    expect_saved(call, s, &net->tanh_c);
  }
  return fh_call_ok(call);
}

static void emit_live(fh_call *call, stack *s) {
  if (!s->is_packed) return;
  const fh_view live = fh_add_temporary(call, ACL_BOOL, 2, (int64_t[]){s->steps, s->batch});
  const fh_view member = fh_ramp(s->batch, 0, 1);
  const fh_view sizes = fh_view_insert_axis(s->net->batch_sizes, 1, 1);
  fh_emit_mark_live(call, &member, &sizes, &live);
  s->live = fh_view_insert_axis(&live, 2, 1);
}

static const fh_view *saved_by(const stack *s, const fh_named_list *saved, int64_t sweep) {
  return s->net->has_record && saved->name ? &saved->list.views[sweep] : NULL;
}

static fh_cell_weights weights_of(const stack *s, fh_view_list params, int64_t sweep) {
  const fh_view *first = &params.views[sweep * s->params_each];
  return s->net->has_biases ? (fh_cell_weights){first, first + 1, first + 2, first + 3}
                            : (fh_cell_weights){first, first + 1};
}

// Points `chosen` at one sweep's part, kept in `room`, of each state that is not null.
static void select_states(const fh_view *const *all, int64_t sweep, fh_view *room,
                          const fh_view **chosen) {
  for (int i = 0; i < FH_MOST_STATES; i++) {
    if (all[i]) room[i] = fh_view_select(all[i], 0, sweep);
    chosen[i] = all[i] ? &room[i] : NULL;
  }
}

// A sweep, and the views that it points to.
typedef struct {
  fh_sweep sweep;
  fh_sweep_results results;
  fh_view y, initial[FH_MOST_STATES], final[FH_MOST_STATES];
} sweep_views;

static fh_view share_of(const stack *s, const fh_view *layer_output, int64_t sweep) {
  return fh_view_slice(layer_output, 2, sweep % s->directions * s->hidden, s->hidden, 1);
}

// `y`, which may be null, is the whole layer's.
static void describe(const stack *s, int64_t sweep, const fh_view *x, const fh_view *y,
                     sweep_views *views) {
  const fh_network *net = s->net;
  views->sweep = (fh_sweep){net->cell, sweep % s->directions, x, weights_of(s, net->params, sweep),
                            .live = s->is_packed ? &s->live : NULL};
  for (int i = 0; i < FH_MOST_STATES; i++) {
    views->sweep.states[i] = saved_by(s, &net->states[i], sweep);
  }
  for (int i = 0; i < FH_RECORDED; i++) {
    views->sweep.record[i] = saved_by(s, &net->record[i], sweep);
  }
  if (y) views->y = share_of(s, y, sweep);
  views->results = (fh_sweep_results){y ? &views->y : NULL};
  views->results.tanh_c = saved_by(s, &net->tanh_c, sweep);
  select_states(net->initial, sweep, views->initial, views->sweep.initial);
  select_states(net->final, sweep, views->final, views->results.final);
}

// What one layer passes to the next, or its gradient.
static fh_view add_between_layers(fh_call *call, const stack *s) {
  return fh_add_temporary(call, ACL_FLOAT, 3,
                          (int64_t[]){s->steps, s->batch, s->directions * s->hidden});
}

void fh_plan_network(fh_call *call, const fh_network *network) {
  stack s;
  if (!expect_network(call, network, &s)) return;
  emit_live(call, &s);
  fh_view x = s.x;
  for (int64_t layer = 0; layer < network->layers; layer++) {
    const bool is_last = layer == network->layers - 1;
    const fh_view y = is_last ? time_major(&s, network->output) : add_between_layers(call, &s);
    for (int64_t i = 0; i < s.directions && fh_call_ok(call); i++) {
      sweep_views views;
      describe(&s, layer * s.directions + i, &x, &y, &views);
      fh_emit_sweep(call, &views.sweep, &views.results);
    }
    x = y;
  }
}

// Padding is left as it is, for its gradients are zero.
static fh_view emit_input_of(fh_call *call, const stack *s, int64_t layer) {
  if (layer == 0) return s->x;
  const fh_view *below = &s->net->states[0].list.views[(layer - 1) * s->directions];
  if (s->directions == 1) return *below;
  const fh_view joined = add_between_layers(call, s);
  for (int64_t i = 0; i < s->directions && fh_call_ok(call); i++) {
    const fh_view share = share_of(s, &joined, i);
    fh_emit_convert(call, &share, &below[i]);
  }
  return joined;
}

void fh_plan_network_backward(fh_call *call, const fh_network *network, const fh_view *by_input,
                              const fh_view *const by_initial[FH_MOST_STATES],
                              fh_view_list by_params) {
  stack s;
  if (!expect_network(call, network, &s)) return;
  expect_states(call, &s, by_initial);
  fh_expect_shape(call, by_input, network->input->rank, network->input->shape);
  if (!expect_params(call, &s, "dparamsOut", by_params)) return;
  emit_live(call, &s);
  const fh_view out = time_major(&s, by_input);
  bool has_by_y = network->output;
  fh_view by_y = has_by_y ? time_major(&s, network->output) : out;
  for (int64_t layer = network->layers - 1; layer >= 0; layer--) {
    const fh_view x = emit_input_of(call, &s, layer);
    const fh_view by_x = fh_add_temporary(call, ACL_FLOAT, 3, x.shape);
    for (int64_t i = 0; i < s.directions && fh_call_ok(call); i++) {
      const int64_t sweep = layer * s.directions + i;
      sweep_views views;
      describe(&s, sweep, &x, has_by_y ? &by_y : NULL, &views);
      fh_sweep_gradients wanted = {&by_x, i > 0, weights_of(&s, by_params, sweep)};
      fh_view room[FH_MOST_STATES];
      select_states(by_initial, sweep, room, wanted.initial);
      fh_emit_sweep_backward(call, &views.sweep, &views.results, &wanted);
    }
    by_y = by_x;
    has_by_y = true;
  }
  fh_emit_convert(call, &out, &by_y);
}
