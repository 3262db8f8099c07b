// Filtering a language model's logits. k and p are data, so each row is sorted whole.
#include <math.h>

#include "base/arith.h"
#include "ops/indexing/running.h"
#include "ops/sampling/sampling.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/softmax.h"
#include "plan/sort.h"

enum { LARGEST_TOP_K = 1024, TOP_K_STEP = 8 };

typedef struct {
  fh_view values, tokens;
} sorted_rows;

static sorted_rows emit_sorted(fh_call *call, const fh_view *logits, bool descending) {
  const sorted_rows sorted = {fh_add_like(call, logits->dtype, logits),
                              fh_add_like(call, ACL_INT32, logits)};
  fh_emit_sort_values(call, &sorted.values, &sorted.tokens, logits, (fh_sort_params){descending});
  return sorted;
}

// out[row, places[row, i]] = values[row, i].
static void emit_placed(fh_call *call, const fh_view *out, const fh_view *places,
                        const fh_view *values) {
  fh_selection selection;
  fh_select_along(&selection, out, 1, places);
  fh_emit_scatter(call, &selection, values);
}

static bool expect_column(fh_call *call, const fh_view *given, const fh_view *logits,
                          fh_view *column) {
  return fh_expect_shape_loosely(call, given, 2, (int64_t[]){logits->shape[0], 1}, column);
}

static void emit_top_k(fh_call *call, const fh_view *ascending, const fh_view *k) {
  const fh_view place = fh_add_like(call, ACL_INT64, k),
                least = fh_add_like(call, ascending->dtype, k);
  fh_emit_place_of_kth(call, k, ascending->shape[1], &place);
  fh_emit_take_along(call, &least, ascending, 1, &place);
  fh_emit_hide_below(call, ascending, &least);
}

static void emit_top_p(fh_call *call, const fh_view *ascending, const fh_view *p) {
  const fh_view probabilities = fh_add_like(call, ACL_FLOAT, ascending);
  const fh_view places = fh_ramp(ascending->shape[1], 0, 1);
  fh_emit_softmax(call, &probabilities, ascending, false);
  const fh_view mass = fh_emit_running_sums(call, &probabilities);
  fh_emit_hide_tail(call, ascending, &mass, p, &places, ascending->shape[1] - 1);
}

void fh_plan_apply_top_k_top_p(fh_call *call, const fh_apply_top_k_top_p_args *args) {
  const fh_view *logits = args->logits;
  fh_view k, p;
  if (!fh_expect_same_dtype(call, args->out, logits) ||
      !fh_expect_shape(call, args->out, 2, logits->shape) ||
      (args->k && !expect_column(call, args->k, logits, &k)) ||
      (args->p && !expect_column(call, args->p, logits, &p)) || fh_view_count(logits) == 0) {
    return;
  }
  const sorted_rows sorted = emit_sorted(call, logits, false);
  if (args->k) emit_top_k(call, &sorted.values, &k);
  if (args->p) emit_top_p(call, &sorted.values, &p);
  emit_placed(call, args->out, &sorted.tokens, &sorted.values);
}

typedef fh_top_k_top_p_sample_v2_args sampling;

// Columns.
typedef struct {
  fh_view k, p, min_p;
} limits;

// The first two are in descending order of probability; the last is a column.
typedef struct {
  fh_view probabilities, is_kept, is_unsorted;
} filtered_rows;

static double hidden_value(const sampling *args) { return args->input_is_logits ? -INFINITY : 0; }

static filtered_rows emit_filters(fh_call *call, const sampling *args, const limits *given,
                                  const fh_view *descending) {
  const int64_t length = descending->shape[1];
  const int64_t most = fh_min(length, fh_round_up(fh_min(args->ks_max, LARGEST_TOP_K), TOP_K_STEP));
  const fh_view counts = fh_add_like(call, ACL_INT64, &given->k);
  const fh_view is_limited = fh_add_like(call, ACL_BOOL, &given->k), places = fh_ramp(length, 0, 1);
  const filtered_rows rows = {fh_add_like(call, ACL_FLOAT, descending),
                              fh_add_like(call, ACL_BOOL, descending),
                              fh_add_like(call, ACL_BOOL, &given->k)};
  fh_emit_candidate_count(call, &given->k, most, length, &counts, &is_limited);
  fh_emit_keep_leading(call, descending, &places, &counts, hidden_value(args), &rows.probabilities);
  if (args->input_is_logits) fh_emit_softmax(call, &rows.probabilities, &rows.probabilities, false);
  const fh_view mass = fh_emit_running_sums(call, &rows.probabilities);
  const fh_view largest = fh_view_slice(&rows.probabilities, 1, 0, 1, 1);
  fh_emit_is_candidate(call, &rows.probabilities, &mass, &largest, &places, &counts, &given->p,
                       &given->min_p, &rows.is_kept);
  fh_emit_is_left_unsorted(call, &is_limited, &given->p, &given->min_p, &rows.is_unsorted);
  return rows;
}

// Returns the candidates at the front of each row, and then zeros. What is not kept goes to one
// more column, which is cut off.
static fh_view emit_packed(fh_call *call, const fh_view *places, const fh_view *values) {
  const int64_t shape[] = {values->shape[0], values->shape[1] + 1};
  const fh_view packed = fh_add_temporary(call, values->dtype, 2, shape);
  fh_emit_zeros(call, &packed);
  emit_placed(call, &packed, places, values);
  return fh_view_slice(&packed, 1, 0, values->shape[1], 1);
}

// Candidates are in descending order or, in a row that neither k nor p limits, in that of tokens.
static sorted_rows emit_candidates(fh_call *call, const sampling *args, const fh_view *tokens,
                                   const filtered_rows *rows) {
  const int64_t length = tokens->shape[1];
  const fh_view is_kept = fh_add_like(call, ACL_BOOL, tokens), ramp = fh_ramp(length, 0, 1);
  emit_placed(call, &is_kept, tokens, &rows->is_kept);
  if (args->logits_top_kp_select) {
    fh_emit_show_candidates(call, args->logits, &is_kept, hidden_value(args),
                            args->logits_top_kp_select);
  }
  const fh_view counts = fh_emit_running_sums(call, &is_kept);
  const fh_view places = fh_add_like(call, ACL_INT64, tokens);
  fh_emit_take_along(call, &places, &counts, 1, tokens);
  fh_emit_candidate_place(call, &rows->is_kept, &rows->is_unsorted, &places, &ramp, length,
                          &places);
  return (sorted_rows){emit_packed(call, &places, &rows->probabilities),
                       emit_packed(call, &places, tokens)};
}

static void emit_pick(fh_call *call, const sampling *args, const sorted_rows *candidates,
                      const fh_view *out) {
  const fh_view scores = args->q ? fh_add_like(call, ACL_FLOAT, args->q) : candidates->values;
  if (args->q) fh_emit_race(call, &candidates->values, args->q, args->eps, &scores);
  const fh_view winner = fh_add_like(call, ACL_INT64, out), folded = fh_view_select(&winner, 1, 0);
  const fh_view token = fh_add_like(call, ACL_INT32, out);
  fh_emit_reduce(call, &folded, &scores, NULL, (fh_reduce_params){FH_REDUCE_ARGMAX, ACL_FLOAT});
  fh_emit_take_along(call, &token, &candidates->tokens, 1, &winner);
  fh_emit_convert(call, out, &token);
}

void fh_plan_top_k_top_p_sample_v2(fh_call *call, const sampling *args) {
  const fh_view *logits = args->logits;
  const fh_view *whole[] = {args->q, args->logits_top_kp_select, args->logits_idx,
                            args->logits_sort_masked};
  for (size_t i = 0; i < FH_COUNT_OF(whole); i++) {
    if (whole[i]) fh_expect_shape(call, whole[i], 2, logits->shape);
  }
  limits given = {.min_p = fh_add_number(call, "0", ACL_FLOAT, fh_number_from_integer(0))};
  fh_view out;
  if (!fh_expect_range(call, "the last size of logits", logits->shape[1], 1, INT32_MAX) ||
      !expect_column(call, args->top_k, logits, &given.k) ||
      !expect_column(call, args->top_p, logits, &given.p) ||
      (args->min_ps && !expect_column(call, args->min_ps, logits, &given.min_p)) ||
      !expect_column(call, args->logits_select_idx, logits, &out) || fh_view_count(logits) == 0) {
    return;
  }
  const sorted_rows sorted = emit_sorted(call, logits, true);
  const filtered_rows rows = emit_filters(call, args, &given, &sorted.values);
  const sorted_rows candidates = emit_candidates(call, args, &sorted.tokens, &rows);
  emit_pick(call, args, &candidates, &out);
  if (!args->is_need_sample_result) return;
  fh_emit_convert(call, args->logits_idx, &candidates.tokens);
  fh_emit_copy(call, args->logits_sort_masked, &candidates.values);
}

void fh_plan_top_k_top_p_sample(fh_call *call, const fh_top_k_top_p_sample_args *args) {
  fh_plan_top_k_top_p_sample_v2(
      call, &(sampling){args->logits, args->top_k, args->top_p, args->q, .eps = args->eps,
                        .ks_max = LARGEST_TOP_K, .input_is_logits = true,
                        .logits_select_idx = args->logits_select_idx,
                        .logits_top_kp_select = args->logits_top_kp_select});
}
