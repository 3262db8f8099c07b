// Whatever does not depend on the step before is one product over all the steps. That leaves each
// step a product with the state, and one map.
#include "ops/rnn/sweep.h"

#include "ops/rnn/sweep.ops.h"
#include "plan/convert.h"
#include "plan/gemm.h"
#include "plan/reduce.h"

enum { STEPS, BATCH, FEATURES };

typedef struct {
  fh_call *call;
  const fh_sweep *sweep;
  int64_t steps, batch, hidden;
} sweeper;

static sweeper sweeper_for(fh_call *call, const fh_sweep *sweep) {
  return (sweeper){call, sweep, sweep->x->shape[STEPS], sweep->x->shape[BATCH],
                   sweep->weights.state->shape[1]};
}

// [steps, B, blocks * H]
static fh_view add_sequence(const sweeper *s, int64_t steps, int blocks) {
  return fh_add_temporary(s->call, ACL_FLOAT, 3, (int64_t[]){steps, s->batch, blocks * s->hidden});
}

// The step that is taken at a turn.
static int64_t step_at(const sweeper *s, int64_t turn) {
  return s->sweep->is_reversed ? s->steps - 1 - turn : turn;
}

static fh_view at(const fh_view *sequence, int64_t step) {
  return fh_view_select(sequence, STEPS, step);
}

static fh_view block(const sweeper *s, const fh_view *blocks, int which) {
  return fh_view_slice(blocks, blocks->rank - 1, s->sweep->cell->place[which] * s->hidden,
                       s->hidden, 1);
}

static void split(const sweeper *s, const fh_view *blocks, int count, fh_view *parts) {
  for (int which = 0; which < count; which++) parts[which] = block(s, blocks, which);
}

// A state through time, as overlapping views of one temporary.
typedef struct {
  fh_view initial, final;  // [B, H]
  fh_view before, after;   // [T, B, H]
} history;

static void emit_or_zeros(fh_call *call, const fh_view *target, const fh_view *source) {
  if (source) {
    fh_emit_convert(call, target, source);
  } else {
    fh_emit_zeros(call, target);
  }
}

static void emit_if_wanted(fh_call *call, const fh_view *target, const fh_view *source) {
  if (target) fh_emit_convert(call, target, source);
}

static history begin_history(const sweeper *s, int state) {
  const fh_view all = add_sequence(s, s->steps + 1, 1);
  const bool is_reversed = s->sweep->is_reversed;
  const history made = {at(&all, is_reversed ? s->steps : 0), at(&all, is_reversed ? 0 : s->steps),
                        fh_view_slice(&all, STEPS, is_reversed, s->steps, 1),
                        fh_view_slice(&all, STEPS, !is_reversed, s->steps, 1)};
  emit_or_zeros(s->call, &made.initial, s->sweep->initial[state]);
  return made;
}

// out = a b + addend, which may be null.
static void emit_product(fh_call *call, const fh_view *out, const fh_view *a, const fh_view *b,
                         const fh_view *addend) {
  fh_emit_gemm(call, &(fh_gemm){out, a, b, addend, .alpha = 1, .beta = addend ? 1 : 0});
}

// Every step multiplies by these, so it pays to lay them out for that once.
static fh_view emit_state_weights(const sweeper *s) {
  const fh_view weights = fh_view_transpose(s->sweep->weights.state, 0, 1);
  if (s->steps < 4) return weights;
  const fh_view laid_out = fh_add_temporary(s->call, ACL_FLOAT, 2, weights.shape);
  fh_emit_convert(s->call, &laid_out, &weights);
  return laid_out;
}

static void emit_steps(const sweeper *s, const history *states, const fh_view *record) {
  const fh_cell *cell = s->sweep->cell;
  const fh_view weights = emit_state_weights(s);
  const fh_view scratch = add_sequence(s, 1, cell->gates), product = at(&scratch, 0);
  fh_cell_step step;
  split(s, &product, cell->gates, step.from_state);
  for (int64_t turn = 0; turn < s->steps && fh_call_ok(s->call); turn++) {
    const int64_t t = step_at(s, turn);
    const fh_view row = at(record, t);
    split(s, &row, cell->gates, step.from_input);
    split(s, &row, FH_RECORDED, step.record);
    for (int i = 0; i < cell->states; i++) {
      step.before[i] = at(&states[i].before, t);
      step.after[i] = at(&states[i].after, t);
    }
    emit_product(s->call, &product, &step.before[0], &weights, s->sweep->weights.state_bias);
    cell->forward(s->call, &step);
    for (int i = 0; s->sweep->live && i < cell->states; i++) {
      const fh_view live = at(s->sweep->live, t);
      fh_emit_choose_live(s->call, &live, &step.after[i], &step.before[i], &step.after[i]);
    }
  }
}

void fh_emit_sweep(fh_call *call, const fh_sweep *sweep, const fh_sweep_results *results) {
  const sweeper s = sweeper_for(call, sweep);
  const fh_cell *cell = sweep->cell;
  // Each step's record takes the place of its input's product.
  const fh_view record = add_sequence(&s, s.steps, FH_RECORDED);
  history states[FH_MOST_STATES] = {0};
  for (int i = 0; i < cell->states; i++) states[i] = begin_history(&s, i);
  if (!fh_call_ok(call) || s.batch * s.hidden == 0) return;
  const fh_view products = fh_view_slice(&record, FEATURES, 0, cell->gates * s.hidden, 1);
  const fh_view weights = fh_view_transpose(sweep->weights.input, 0, 1);
  emit_product(call, &products, sweep->x, &weights, sweep->weights.input_bias);
  emit_steps(&s, states, &record);

  if (sweep->live) {
    fh_emit_choose_live(call, sweep->live, &states[0].after, NULL, results->y);
  } else {
    fh_emit_convert(call, results->y, &states[0].after);
  }
  for (int i = 0; i < cell->states; i++) {
    emit_if_wanted(call, results->final[i], &states[i].final);
    emit_if_wanted(call, sweep->states[i], &states[i].after);
  }
  for (int i = 0; i < FH_RECORDED; i++) {
    const fh_view recorded = block(&s, &record, i);
    emit_if_wanted(call, sweep->record[i], &recorded);
  }
  if (results->tanh_c) fh_emit_squash(call, &states[1].after, results->tanh_c);
}

// ---- Backward

typedef struct {
  history states[FH_MOST_STATES];
  fh_view by_states[FH_MOST_STATES];  // [B, H]
  fh_view by_input, by_state;         // of the two products: [T, B, gates * H]
} unwinding;

static void emit_steps_backward(const sweeper *s, const unwinding *u, const fh_view *by_y) {
  const fh_sweep *sweep = s->sweep;
  const fh_cell *cell = sweep->cell;
  const fh_view weights = fh_emit_as(s->call, sweep->weights.state, ACL_FLOAT);
  fh_view by_output, live;
  fh_cell_gradient gradient = {.by_output = by_y ? &by_output : NULL,
                               .live = sweep->live ? &live : NULL,
                               .by_states = u->by_states};
  fh_cell_step *step = &gradient.step;
  for (int64_t turn = s->steps - 1; turn >= 0 && fh_call_ok(s->call); turn--) {
    const int64_t t = step_at(s, turn);
    const fh_view by_input = at(&u->by_input, t), by_state = at(&u->by_state, t);
    split(s, &by_input, cell->gates, step->from_input);
    split(s, &by_state, cell->gates, step->from_state);
    for (int i = 0; i < FH_RECORDED; i++) step->record[i] = at(sweep->record[i], t);
    for (int i = 0; i < cell->states; i++) {
      step->before[i] = at(&u->states[i].before, t);
      step->after[i] = at(&u->states[i].after, t);
    }
    if (by_y) by_output = at(by_y, t);
    if (sweep->live) live = at(sweep->live, t);
    cell->backward(s->call, &gradient);
    emit_product(s->call, &u->by_states[0], &by_state, &weights, &u->by_states[0]);
  }
}

// Those of the weights and the bias of one product, whose factor was `factor`.
static void emit_weight_gradients(fh_call *call, const fh_view *by_product, const fh_view *factor,
                                  const fh_view *by_weights, const fh_view *by_bias) {
  const fh_view transposed = fh_view_transpose(by_product, BATCH, FEATURES);
  fh_emit_gemm(call, &(fh_gemm){by_weights, &transposed, factor, .reduces = true, .alpha = 1});
  if (!by_bias) return;
  const fh_view by_feature = fh_view_move_axis(by_product, FEATURES, 0);
  fh_emit_sum(call, by_bias, &by_feature, NULL, 1);
}

void fh_emit_sweep_backward(fh_call *call, const fh_sweep *sweep, const fh_sweep_results *given,
                            const fh_sweep_gradients *wanted) {
  const sweeper s = sweeper_for(call, sweep);
  const fh_cell *cell = sweep->cell;
  unwinding u = {.by_input = add_sequence(&s, s.steps, cell->gates)};
  u.by_state = cell->sums_products ? u.by_input : add_sequence(&s, s.steps, cell->gates);
  for (int i = 0; i < cell->states; i++) {
    u.states[i] = begin_history(&s, i);
    fh_emit_convert(call, &u.states[i].after, sweep->states[i]);
    u.by_states[i] = fh_add_temporary(call, ACL_FLOAT, 2, (int64_t[]){s.batch, s.hidden});
    emit_or_zeros(call, &u.by_states[i], given->final[i]);
  }
  if (!fh_call_ok(call)) return;
  if (s.batch * s.hidden > 0) emit_steps_backward(&s, &u, given->y);

  for (int i = 0; i < cell->states; i++) emit_if_wanted(call, wanted->initial[i], &u.by_states[i]);
  emit_product(call, wanted->x, &u.by_input, sweep->weights.input,
               wanted->adds_to_x ? wanted->x : NULL);
  emit_weight_gradients(call, &u.by_input, sweep->x, wanted->weights.input,
                        wanted->weights.input_bias);
  emit_weight_gradients(call, &u.by_state, &u.states[0].before, wanted->weights.state,
                        wanted->weights.state_bias);
}
