// Connectionist temporal classification. A target of L labels has 2L + 1 states: its labels, with a
// blank around each. One map extends all the paths of all the sequences by a frame.
#include <inttypes.h>
#include <math.h>

#include "base/arith.h"
#include "ops/loss/ctc_loss.ops.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"

enum {
  MARGIN = 2,             // the states beyond either end that a skip can come from
  MOST_FRAMES = 1 << 16,  // each is a step of the plan
};

typedef struct {
  const fh_view *log_probs, *targets;
  fh_ints input_lengths, target_lengths;
  int64_t blank;
} problem;

typedef struct {
  fh_dtype type;
  int64_t frames, batch, states;
  fh_view log_probs;   // [T, N, C]
  fh_view last_state;  // [N, 1]
  fh_view labels;      // [N, states], with margins
  fh_view present;     // [T, N, 1]
  fh_view emissions;   // [T, N, states]
} lattice;

static fh_view with_batch_axis(const fh_view *view) {
  return view->rank == 3 ? *view : fh_view_insert_axis(view, 1, 1);
}

// The longest, or -1 if the call is refused.
static int64_t expect_lengths(fh_call *call, const char *name, fh_ints lengths, int64_t batch,
                              int64_t most) {
  int64_t longest = 0;
  if (lengths.count != batch) {
    fh_refuse(call, "%s has %" PRId64 " values; expected %" PRId64, name, lengths.count, batch);
  }
  for (int64_t i = 0; i < lengths.count && fh_expect_range(call, name, lengths.values[i], 0, most);
       i++) {
    longest = fh_max(longest, lengths.values[i]);
  }
  return fh_call_ok(call) ? longest : -1;
}

static fh_view add_column(fh_call *call, const char *name, int64_t count, const int64_t *values) {
  const fh_view row = fh_add_constant(call, name, ACL_INT64, count, values);
  return fh_view_insert_axis(&row, 1, 1);
}

// Concatenated targets, as [N, longest].
static fh_view emit_unpacked_targets(fh_call *call, const problem *given, const fh_view *lengths,
                                     int64_t longest) {
  const fh_view *targets = given->targets;
  const int64_t shape[] = {given->target_lengths.count, longest};
  int64_t *starts = fh_call_allocate(call, shape[0] * sizeof *starts), total = 0;
  for (int64_t i = 0; starts && i < shape[0] && total <= targets->shape[0]; i++) {
    starts[i] = total;
    total += given->target_lengths.values[i];
  }
  if (total > targets->shape[0]) {
    fh_refuse(call, "targetLengths add up to more than the %" PRId64 " targets", targets->shape[0]);
  }
  const fh_view unpacked = fh_add_temporary(call, targets->dtype, 2, shape);
  if (!fh_call_ok(call)) return unpacked;
  const fh_view start = add_column(call, "targetLengths", shape[0], starts),
                places = fh_ramp(longest, 0, 1);
  const fh_view index = fh_add_temporary(call, ACL_INT64, 2, shape);
  fh_emit_place_in_targets(call, &start, lengths, &places, &index);
  fh_selection selection;
  if (fh_select_on_axis(call, &selection, targets, 0, &index))
    fh_emit_gather(call, &unpacked, &selection);
  return unpacked;
}

// The states from `shift`, of a view whose last axis has margins.
static fh_view states_of(const lattice *paths, const fh_view *view, int64_t shift) {
  return fh_view_slice(view, view->rank - 1, MARGIN + shift, paths->states, 1);
}

static void emit_labels(fh_call *call, const problem *given, lattice *paths) {
  const int64_t longest = paths->states / 2, batch = paths->batch;
  const fh_view lengths = add_column(call, "targetLengths", batch, given->target_lengths.values);
  const fh_view targets = given->targets->rank == 2
                              ? fh_view_slice(given->targets, 1, 0, longest, 1)
                              : emit_unpacked_targets(call, given, &lengths, longest);
  paths->labels =
      fh_add_temporary(call, ACL_INT64, 2, (int64_t[]){batch, paths->states + 2 * MARGIN});
  paths->last_state = fh_add_temporary(call, ACL_INT64, 2, lengths.shape);
  if (!fh_call_ok(call)) return;
  fh_blame(call, &paths->labels, given->targets);
  const fh_view odd = fh_view_slice(&paths->labels, 1, MARGIN + 1, longest, 2),
                places = fh_ramp(longest, 0, 1);
  fh_emit_fill(call, &paths->labels, fh_number_from_integer(given->blank));
  fh_emit_pad_with_blanks(call, &targets, &lengths, &places, given->blank, &odd);
  fh_emit_double_lengths(call, &lengths, &paths->last_state);
}

// In a [T, N, C] tensor, the class of each state.
static void select_states(fh_selection *selection, const lattice *paths, const fh_view *classes) {
  const fh_view labels = states_of(paths, &paths->labels, 0);
  fh_selection_begin(selection, classes);
  fh_selection_append(selection, 0, paths->frames);
  fh_selection_append(selection, 1, paths->batch);
  fh_selection_append(selection, FH_WALKS_NONE, paths->states);
  fh_selection_pick(selection, 2, &labels);
}

// False if the call is refused, or the batch is empty.
static bool emit_lattice(fh_call *call, const problem *given, lattice *paths) {
  const fh_view log_probs = with_batch_axis(given->log_probs), *targets = given->targets;
  const int64_t frames = log_probs.shape[0], batch = log_probs.shape[1];
  fh_expect_range(call, "the number of frames", frames, 0, MOST_FRAMES);
  fh_expect_range(call, "blank", given->blank, 0, log_probs.shape[2] - 1);
  if (targets->rank == 2) fh_expect_shape(call, targets, 2, (int64_t[]){batch, targets->shape[1]});
  expect_lengths(call, "inputLengths", given->input_lengths, batch, frames);
  const int64_t longest = expect_lengths(call, "targetLengths", given->target_lengths, batch,
                                         targets->shape[targets->rank - 1]);
  if (longest < 0 || batch == 0) return false;
  *paths = (lattice){fh_reduce_type(log_probs.dtype), frames, batch, 2 * longest + 1, log_probs};
  emit_labels(call, given, paths);
  paths->present = fh_add_temporary(call, ACL_BOOL, 3, (int64_t[]){frames, batch, 1});
  paths->emissions =
      fh_add_temporary(call, log_probs.dtype, 3, (int64_t[]){frames, batch, paths->states});
  if (!fh_call_ok(call)) return false;
  const fh_view lengths = add_column(call, "inputLengths", batch, given->input_lengths.values);
  const fh_view ramp = fh_ramp(frames, 0, 1), times = fh_as_column(&ramp, &paths->present);
  fh_emit_mark_frames(call, &lengths, &times, &paths->present);
  fh_selection selection;
  select_states(&selection, paths, &paths->log_probs);
  fh_emit_gather(call, &paths->emissions, &selection);
  return fh_call_ok(call);
}

// The logarithm of the weight of the paths into each state, as [T + 1, N, states] with margins.
// With a `direction` of 1 they start in row 0, and frame t is row t + 1. With -1 they start from
// the end, in row T, and frame t is row t.
static fh_view emit_sweep(fh_call *call, const lattice *paths, int direction) {
  const int64_t frames = paths->frames,
                shape[] = {frames + 1, paths->batch, paths->states + 2 * MARGIN};
  const fh_view weights = fh_add_temporary(call, paths->type, 3, shape);
  const fh_view skips =
      fh_add_temporary(call, paths->type, 2, (int64_t[]){paths->batch, paths->states});
  if (!fh_call_ok(call)) return weights;
  const fh_view labels = states_of(paths, &paths->labels, 0);
  const fh_view skipped = states_of(paths, &paths->labels, -2 * direction);
  fh_emit_weigh_skips(call, &labels, &skipped, &skips);
  fh_emit_fill(call, &weights, fh_number_from_real(-INFINITY));

  int64_t row = direction > 0 ? 0 : frames;
  const fh_view all = states_of(paths, &weights, 0), start = fh_view_select(&all, 0, row);
  const fh_view first_state = fh_add_number(call, "0", ACL_INT64, fh_number_from_integer(0));
  const fh_view places = fh_ramp(paths->states, 0, 1);
  fh_emit_start_paths(call, direction > 0 ? &first_state : &paths->last_state, &places, &start);
  for (int64_t done = 0; done < frames && fh_call_ok(call); done++, row += direction) {
    const int64_t frame = direction > 0 ? row : row - 1;
    const fh_view before = fh_view_select(&weights, 0, row),
                  after = fh_view_select(&all, 0, row + direction);
    const fh_view stay = states_of(paths, &before, 0), step = states_of(paths, &before, -direction);
    const fh_view skip = states_of(paths, &before, -2 * direction);
    const fh_view emission = fh_view_select(&paths->emissions, 0, frame);
    const fh_view present = fh_view_select(&paths->present, 0, frame);
    fh_emit_extend_paths(call, paths->type, &stay, &step, &skip, &skips, &emission, &present,
                         &after);
  }
  return weights;
}

// `losses` is [N, 1]. A path ends on the last label, or on the blank after it.
static void emit_losses(fh_call *call, const lattice *paths, const fh_view *alpha,
                        const fh_view *losses) {
  const fh_view last_row = fh_view_select(alpha, 0, paths->frames);
  fh_view ends[2];
  for (int i = 0; i < 2; i++) {
    const fh_view states = states_of(paths, &last_row, -i);
    ends[i] = fh_add_temporary(call, paths->type, 2, losses->shape);
    fh_selection selection;
    fh_selection_begin(&selection, &states);
    fh_selection_append(&selection, 0, paths->batch);
    fh_selection_append(&selection, FH_WALKS_NONE, 1);
    fh_selection_pick(&selection, 1, &paths->last_state);
    fh_emit_gather(call, &ends[i], &selection);
  }
  fh_emit_end_paths(call, paths->type, &ends[1], &ends[0], losses);
}

// The rows of a sweep that belong to frames, without margins.
static fh_view frames_of(const lattice *paths, const fh_view *sweep, int direction) {
  const fh_view rows = fh_view_slice(sweep, 0, direction > 0, paths->frames, 1);
  return states_of(paths, &rows, 0);
}

void fh_plan_ctc_loss(fh_call *call, const fh_ctc_loss_args *args) {
  const problem given = {args->log_probs, args->targets, args->input_lengths, args->target_lengths,
                         args->blank};
  const fh_view log_probs = with_batch_axis(args->log_probs), *saved = args->log_alpha;
  const int64_t batch = log_probs.shape[1], room = saved->shape[2];
  lattice paths;
  fh_view losses;
  if (!fh_expect_shape(call, saved, 3, (int64_t[]){batch, log_probs.shape[0], room}) ||
      !fh_expect_shape_loosely(call, args->neg_log_likelihood, 2, (int64_t[]){batch, 1}, &losses) ||
      !emit_lattice(call, &given, &paths) ||
      !fh_expect_range(call, "the last size of logAlpha", room, paths.states, INT64_MAX)) {
    return;
  }
  const fh_view alpha = emit_sweep(call, &paths, 1);
  if (!fh_call_ok(call)) return;
  emit_losses(call, &paths, &alpha, &losses);
  const fh_view by_frame = fh_view_transpose(saved, 0, 1), found = frames_of(&paths, &alpha, 1);
  const fh_view used = fh_view_slice(&by_frame, 2, 0, paths.states, 1);
  const fh_view spare = fh_view_slice(&by_frame, 2, paths.states, room - paths.states, 1);
  fh_emit_convert(call, &used, &found);
  fh_emit_fill(call, &spare, fh_number_from_real(-INFINITY));
}

void fh_plan_ctc_loss_backward(fh_call *call, const fh_ctc_loss_backward_args *args) {
  const problem given = {args->log_probs, args->targets, args->input_lengths, args->target_lengths,
                         args->blank};
  const fh_view log_probs = with_batch_axis(args->log_probs);
  lattice paths;
  fh_view grad, out;
  if (!fh_expect_shape_loosely(call, args->grad, 2, (int64_t[]){log_probs.shape[1], 1}, &grad) ||
      !fh_expect_shape_loosely(call, args->out, 3, log_probs.shape, &out) ||
      !emit_lattice(call, &given, &paths)) {
    return;
  }
  const fh_dtype type = paths.type;
  const fh_view forward = emit_sweep(call, &paths, 1), backward = emit_sweep(call, &paths, -1);
  const fh_view losses = fh_add_temporary(call, type, 2, grad.shape);
  const fh_view weights = fh_add_temporary(call, type, 2, grad.shape);
  const fh_view occupancy = fh_add_temporary(call, type, 3, paths.emissions.shape);
  const fh_view sums = out.dtype == type ? out : fh_add_temporary(call, type, 3, out.shape);
  if (!fh_call_ok(call)) return;
  emit_losses(call, &paths, &forward, &losses);
  fh_emit_weigh_sequences(call, type, &grad, &losses, args->zero_infinity, &weights);
  const fh_view alpha = frames_of(&paths, &forward, 1), beta = frames_of(&paths, &backward, -1);
  fh_emit_occupy_states(call, type, &alpha, &beta, &paths.emissions, &losses, &weights,
                        &paths.present, &occupancy);
  fh_emit_expect_classes(call, type, &log_probs, &weights, &paths.present, &sums);
  fh_selection selection;
  select_states(&selection, &paths, &sums);
  selection.indexing.mode = FH_SCATTER_ADD;
  fh_emit_scatter(call, &selection, &occupancy);
  if (out.dtype != type) fh_emit_convert(call, &out, &sums);
}
