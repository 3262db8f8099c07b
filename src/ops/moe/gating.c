// Choosing each token's experts, and their weights.
#include <inttypes.h>

#include "ops/moe/gating.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/map.h"
#include "plan/reduce.h"
#include "plan/softmax.h"
#include "plan/sort.h"

enum { SOFTMAX, SIGMOID };
enum { BY_LARGEST, BY_TWO_LARGEST };

static const fh_sort_params largest_first = {.descending = true};

static fh_view with_last_size(const fh_view *view, int64_t size) {
  return fh_view_slice(view, view->rank - 1, 0, size, 1);
}

static bool expect_choices(fh_call *call, const fh_view *x, int64_t k, int64_t most,
                           const fh_view *y, const fh_view *experts) {
  if (!fh_expect_range(call, "k", k, 0, most)) return false;
  const fh_view chosen = with_last_size(x, k);
  return fh_expect_same_dtype(call, y, x) && fh_expect_shape(call, y, chosen.rank, chosen.shape) &&
         fh_expect_shape(call, experts, chosen.rank, chosen.shape);
}

static fh_view emit_chosen(fh_call *call, const fh_view *scores, const fh_view *experts) {
  const fh_view chosen = fh_add_like(call, scores->dtype, experts);
  fh_emit_take_along(call, &chosen, scores, scores->rank - 1, experts);
  return chosen;
}

// sum(terms * factor) for each row, as a column.
static fh_view emit_row_sums(fh_call *call, const fh_view *terms, const fh_view *factor) {
  const fh_view sums = fh_add_temporary(call, ACL_FLOAT, terms->rank - 1, terms->shape);
  fh_emit_sum(call, &sums, terms, factor, 1);
  return fh_view_insert_axis(&sums, sums.rank, 1);
}

// The softmax keeps the order of x, so the choice needs none of its rounding.
void fh_plan_moe_gating_top_k_softmax_v2(fh_call *call,
                                         const fh_moe_gating_top_k_softmax_v2_args *args) {
  const fh_view *x = args->x, *experts = args->expert_idx_out, *all = args->softmax_result_out;
  const int last = x->rank - 1;
  if (!expect_choices(call, x, args->k, x->shape[last], args->y_out, experts) ||
      (args->finished && !fh_expect_shape(call, args->finished, last, x->shape)) ||
      (all && !fh_expect_shape(call, all, x->rank, x->shape)) || fh_view_count(x) == 0) {
    return;
  }
  fh_emit_sort(call, experts, x, largest_first);
  if (all || !args->renorm) {
    const fh_view scores = all ? *all : fh_add_like(call, x->dtype, x);
    fh_emit_softmax(call, &scores, x, false);
    if (!args->renorm) {
      const fh_view chosen = emit_chosen(call, &scores, experts);
      fh_emit_convert(call, args->y_out, &chosen);
    }
  }
  if (args->renorm && args->k > 0) {
    const fh_view chosen = emit_chosen(call, x, experts);
    fh_emit_softmax(call, args->y_out, &chosen, false);
  }
  if (!args->finished) return;
  const fh_view finished = fh_view_insert_axis(args->finished, last, 1);
  fh_emit_retire_finished(call, experts, &finished, x->shape[last]);
}

void fh_plan_moe_gating_top_k_softmax(fh_call *call, const fh_moe_gating_top_k_softmax_args *args) {
  const fh_view *y = args->y_out;
  fh_plan_moe_gating_top_k_softmax_v2(
      call, &(fh_moe_gating_top_k_softmax_v2_args){args->x, args->finished, args->k, .y_out = y,
                                                   .expert_idx_out = args->expert_idx_out});
  if (!fh_expect_shape(call, args->row_idx_out, y->rank, y->shape)) return;
  const fh_view choices_first = fh_view_move_axis(y, y->rank - 1, 0);
  const fh_view counting = fh_view_dense(ACL_INT64, y->rank, choices_first.shape);
  const fh_view ramp = fh_view_move_axis(&counting, 0, y->rank - 1);
  fh_emit_number_rows(call, &ramp, args->row_idx_out);
}

typedef fh_moe_gating_top_kv2_args gating;

static fh_view emit_group_scores(fh_call *call, const fh_view *groups, int64_t mode) {
  const fh_view scores = fh_add_temporary(call, ACL_FLOAT, 2, groups->shape);
  if (mode == BY_LARGEST) {
    fh_emit_reduce(call, &scores, groups, NULL, (fh_reduce_params){FH_REDUCE_MAX, ACL_FLOAT});
  } else if (fh_expect_range(call, "the size of a group", groups->shape[2], 2, INT64_MAX)) {
    const fh_view two = with_last_size(groups, 2), places = fh_add_like(call, ACL_INT32, &two);
    fh_emit_sort(call, &places, groups, largest_first);
    const fh_view best = emit_chosen(call, groups, &places);
    fh_emit_sum(call, &scores, &best, NULL, 1);
  }
  return scores;
}

// The scores, with -infinity outside the best groups.
static fh_view emit_best_groups(fh_call *call, const gating *args, const fh_view *scores) {
  const fh_view groups = fh_view_split_axis(scores, 1, args->group_count);
  const fh_view group_scores = emit_group_scores(call, &groups, args->group_select_mode);
  const fh_view some = with_last_size(&group_scores, args->k_group);
  const fh_view best = fh_add_like(call, ACL_INT32, &some);
  const fh_view is_chosen = fh_add_like(call, ACL_BOOL, &group_scores);
  const fh_view yes = fh_add_number(call, "true", ACL_BOOL, fh_number_from_integer(1));
  fh_emit_sort(call, &best, &group_scores, largest_first);
  fh_emit_zeros(call, &is_chosen);
  fh_selection selection;
  fh_select_along(&selection, &is_chosen, 1, &best);
  fh_emit_scatter(call, &selection, &yes);
  const fh_view shown = fh_add_like(call, ACL_FLOAT, scores);
  const fh_view shown_groups = fh_view_split_axis(&shown, 1, args->group_count);
  const fh_view flags = fh_view_insert_axis(&is_chosen, 2, 1);
  fh_emit_hide_group(call, &groups, &flags, &shown_groups);
  return shown;
}

static void emit_choice(fh_call *call, const gating *args, const fh_view *scores) {
  const fh_view *experts = args->expert_idx_out;
  if (args->input_ids) {
    const fh_view listed = fh_emit_taken(call, args->tid2eid, 0, args->input_ids);
    if (!fh_expect_shape(call, experts, 2, listed.shape)) return;
    fh_emit_index_check(call, &listed, scores->shape[1], false);
    return fh_emit_convert(call, experts, &listed);
  }
  fh_view keys = *scores;
  if (args->bias) {
    keys = fh_add_like(call, ACL_FLOAT, scores);
    fh_emit_biased_scores(call, scores, args->bias, &keys);
  }
  if (args->k_group < args->group_count) keys = emit_best_groups(call, args, &keys);
  fh_emit_sort(call, experts, &keys, largest_first);
}

static bool check_gating(fh_call *call, const gating *args) {
  const fh_view *x = args->x;
  const int64_t experts = x->shape[1], groups = args->group_count;
  if (experts % groups != 0) {
    fh_refuse(call, "groupCount is %" PRId64 "; expected a divisor of the %" PRId64 " experts",
              groups, experts);
  }
  if (!args->input_ids != !args->tid2eid)
    fh_refuse_null(call, args->tid2eid ? "inputIds" : "tid2eid");
  if (args->out_flag && !args->out_out) fh_refuse_null(call, "outOut");
  return fh_expect_range(call, "kGroup", args->k_group, 1, groups) &&
         expect_choices(call, x, args->k,
                        args->input_ids ? experts : experts / groups * args->k_group, args->y_out,
                        args->expert_idx_out) &&
         (!args->bias || fh_expect_shape(call, args->bias, 1, &experts)) &&
         (!args->out_out || fh_expect_shape(call, args->out_out, 2, x->shape));
}

// The scores are written whatever outFlag says, since torch_npu takes the gradient from them.
void fh_plan_moe_gating_top_kv2(fh_call *call, const gating *args) {
  const fh_view *x = args->x;
  if (!check_gating(call, args) || fh_view_count(x) == 0) return;
  const bool is_sigmoid = args->norm_type == SIGMOID;
  const fh_view scores = args->out_out ? *args->out_out : fh_add_like(call, ACL_FLOAT, x);
  is_sigmoid ? fh_emit_sigmoid_scores(call, x, &scores) : fh_emit_softmax(call, &scores, x, false);
  emit_choice(call, args, &scores);
  const fh_view chosen = emit_chosen(call, &scores, args->expert_idx_out);
  const fh_view total = is_sigmoid ? emit_row_sums(call, &chosen, NULL)
                                   : fh_add_number(call, "1", ACL_FLOAT, fh_number_from_integer(1));
  fh_emit_gate_weights(call, &chosen, &total, is_sigmoid ? args->eps : 0,
                       args->routed_scaling_factor, args->y_out);
}

void fh_plan_moe_gating_top_k(fh_call *call, const fh_moe_gating_top_k_args *args) {
  fh_plan_moe_gating_top_kv2(
      call,
      &(gating){args->x, args->bias, .k = args->k, .k_group = args->k_group,
                .group_count = args->group_count, .group_select_mode = args->group_select_mode,
                .norm_type = args->norm_type, .out_flag = args->out_flag,
                .routed_scaling_factor = args->routed_scaling_factor, .eps = args->eps,
                .y_out = args->y_out, .expert_idx_out = args->expert_idx_out,
                .out_out = args->out_out});
}

// Returns zeros of the shape of `scores`, with `terms` added at `experts`.
static fh_view emit_among_all(fh_call *call, const fh_view *scores, const fh_view *experts,
                              const fh_view *terms) {
  const fh_view all = fh_add_like(call, ACL_FLOAT, scores);
  fh_emit_zeros(call, &all);
  fh_selection selection;
  fh_select_along(&selection, &all, 1, experts);
  selection.indexing.mode = FH_SCATTER_ADD;
  fh_emit_scatter(call, &selection, terms);
  return all;
}

void fh_plan_moe_gating_top_k_backward(fh_call *call,
                                       const fh_moe_gating_top_k_backward_args *args) {
  const fh_view *scores = args->x_norm, *experts = args->expert_idx;
  const double scale = args->routed_scaling_factor;
  if (!fh_expect_shape(call, args->grad_x, 2, scores->shape) ||
      !fh_expect_shape(call, experts, 2, (int64_t[]){scores->shape[0], experts->shape[1]}) ||
      !fh_expect_shape(call, args->grad_y, 2, experts->shape)) {
    return;
  }
  const fh_view grad = fh_emit_as(call, args->grad_y, ACL_FLOAT);
  const fh_view chosen = emit_chosen(call, scores, experts);
  const fh_view weighted = emit_row_sums(call, &chosen, &grad);
  if (args->norm_type == SOFTMAX) {
    const fh_view all = emit_among_all(call, scores, experts, &grad);
    return fh_emit_softmax_gate_gradient(call, &all, scores, &weighted, scale, args->grad_x);
  }
  const fh_view total = emit_row_sums(call, &chosen, NULL);
  fh_emit_sigmoid_gate_gradient(call, &grad, &chosen, &total, &weighted, args->eps, scale, &chosen);
  const fh_view all = emit_among_all(call, scores, experts, &chosen);
  fh_emit_convert(call, args->grad_x, &all);
}
