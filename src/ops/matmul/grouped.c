// The grouped products. Where the tensors' shapes give the groups, each is a product of its own.
// Otherwise their sizes are data, which only the launch reads.
#include <inttypes.h>

#include "ops/matmul/factors.h"
#include "ops/matmul/grouped.ops.h"
#include "ops/matmul/linear.h"
#include "plan/expect.h"

enum { X, WEIGHT, BIAS, SCALE, OFFSET, WEIGHT_SCALE, WEIGHT_OFFSET, ROW_SCALE, OUT, LISTS };
enum { BY_NOTHING = -1, BY_ROWS, BY_TERMS = 2 };

static const char *const list_names[LISTS] = {
    "x",  "weight", "bias", "scale", "offset", "antiquantScale", "antiquantOffset", "perTokenScale",
    "out"};

typedef struct {
  fh_view_list lists[LISTS];
  fh_ints ends;  // on the host
  const fh_view *group_list;
  int64_t group_type, group_list_type, terms_per_scale;
  fh_activation activation;

  bool is_stacked;  // whether one tensor has every group's weight, and likewise bias and so on
  int64_t count;
  fh_partition groups, group;
  fh_view views[LISTS];  // of one group
} problem;

static fh_linear linear_of(const problem *p, const fh_partition *groups) {
  const fh_view *v[LISTS];
  for (int i = 0; i < LISTS; i++) v[i] = p->lists[i].count > 0 ? &p->views[i] : NULL;
  return (fh_linear){
      v[OUT],        v[X],         v[WEIGHT],       v[BIAS],          v[SCALE],
      v[OFFSET],     v[ROW_SCALE], v[WEIGHT_SCALE], v[WEIGHT_OFFSET], p->terms_per_scale,
      p->activation, groups};
}

static bool expect_length(fh_call *call, const problem *p, int list, int64_t length,
                          int64_t other) {
  const int32_t count = p->lists[list].count;
  return count == length || count == other ||
         fh_refuse(call, "%s has %d tensors; expected %" PRId64, list_names[list], count, length);
}

static bool expect_lists(fh_call *call, problem *p) {
  const fh_view_list weights = p->lists[WEIGHT];
  if (!fh_expect_range(call, "the length of weight", weights.count, 1, INT32_MAX)) return false;
  p->is_stacked = weights.count == 1 && weights.views->rank == 3;
  p->count = p->is_stacked ? weights.views->shape[0] : weights.count;
  for (int list = WEIGHT; list <= WEIGHT_OFFSET; list++) {
    if (!expect_length(call, p, list, weights.count, 0)) return false;
    for (int i = 0; i < p->lists[list].count; i++) {
      const fh_view *view = &p->lists[list].views[i];
      if (!fh_expect_same_dtype(call, view, p->lists[list].views)) return false;
      const int rank = view->rank - fh_are_mx_scales(view);  // less the axis of a pair
      if (p->is_stacked ? view->rank > 0 && view->shape[0] == p->count : rank <= 2) continue;
      return fh_refuse(call, "%s has shape %s; expected %s", fh_name_of(call, view).text,
                       fh_shape_text(view).text,
                       p->is_stacked ? "the first size of weight" : "rank 2 at most");
    }
  }
  return fh_expect_range(call, "the number of groups", p->count, 1, INT32_MAX) &&
         expect_length(call, p, X, p->count, 1) && expect_length(call, p, OUT, p->count, 1) &&
         expect_length(call, p, ROW_SCALE, p->lists[X].count, 0);
}

static fh_linear member_of(void *context, int64_t index) {
  problem *p = context;
  for (int list = 0; list < LISTS; list++) {
    if (p->lists[list].count == 0) continue;
    const bool is_own = !p->is_stacked && list >= WEIGHT && list <= WEIGHT_OFFSET;
    const fh_view *views = p->lists[list].views;
    p->views[list] = is_own ? fh_view_insert_axis(&views[index], 0, 1) : *views;
  }
  p->group = p->is_stacked ? p->groups : fh_one_group(&p->groups, index);
  return linear_of(p, &p->group);
}

static void plan_by_listed_rows(fh_call *call, problem *p) {
  if (fh_emit_partition(call, p->group_list, p->group_list_type, p->count,
                        p->lists[X].views->shape[0], &p->groups)) {
    fh_emit_linear_members(call, p->lists[WEIGHT].count, member_of, p);
  }
}

// The next `count` along an axis of a tensor that all the groups share.
static void take_next(fh_call *call, fh_view *view, int axis, int64_t start, int64_t count) {
  if (view->rank > axis && count <= view->shape[axis] - start) {
    *view = fh_view_slice(view, axis, start, count, 1);
  } else {
    fh_refuse(call, "%s has shape %s, which is too small for the groups",
              fh_name_of(call, view).text, fh_shape_text(view).text);
  }
}

// Cuts the group out of whichever of x and out is shared, and returns its size.
static int64_t cut_group(fh_call *call, problem *p, int64_t group, int64_t done) {
  const bool shares_x = p->lists[X].count < p->count, shares_out = p->lists[OUT].count < p->count;
  if (shares_x && p->group_type == BY_TERMS) {
    take_next(call, &p->views[X], 1, done, p->views[WEIGHT].shape[0]);
    return p->views[WEIGHT].shape[0];
  }
  int64_t rows = p->views[shares_x ? OUT : X].shape[0];
  if (p->ends.count > 0) {
    const int64_t end = p->ends.values[group];
    const bool is_free = shares_x && shares_out;
    if (!fh_expect_range(call, "a value of groupList", end, done + (is_free ? 0 : rows),
                         is_free ? rows : done + rows)) {
      return 0;
    }
    rows = end - done;
  }
  if (shares_x) take_next(call, &p->views[X], 0, done, rows);
  if (shares_x && p->lists[ROW_SCALE].count) take_next(call, &p->views[ROW_SCALE], 0, done, rows);
  if (shares_out) take_next(call, &p->views[OUT], 0, done, rows);
  return rows;
}

static void plan_one_by_one(fh_call *call, problem *p) {
  if (p->ends.count > 0) {
    fh_expect_range(call, "the length of groupList", p->ends.count, p->count, p->count);
  } else if (p->lists[X].count < p->count && p->lists[OUT].count < p->count) {
    fh_refuse_null(call, "groupList");
  }
  int64_t done = 0;
  for (int64_t group = 0; group < p->count && fh_call_ok(call); group++) {
    for (int list = 0; list < LISTS; list++) {
      const fh_view_list all = p->lists[list];
      if (all.count == 0) continue;
      const bool is_selected = p->is_stacked && list >= WEIGHT && list <= WEIGHT_OFFSET;
      p->views[list] =
          is_selected ? fh_view_select(all.views, 0, group) : all.views[all.count > 1 ? group : 0];
    }
    done += cut_group(call, p, group, done);
    const fh_linear linear = linear_of(p, NULL);
    fh_emit_linear(call, &linear);
  }
  if (p->lists[OUT].count < p->count) {
    const int64_t rows = p->lists[OUT].views->shape[0];
    fh_expect_range(call, "the number of rows in the groups", done, rows, rows);
  }
}

static void plan_by_terms(fh_call *call, const fh_view *x, const fh_view *weight,
                          const fh_view *out, const fh_view *group_list, int64_t list_type,
                          bool adds) {
  const int64_t count = group_list->shape[0], shape[] = {count, x->shape[0], weight->shape[1]};
  const bool is_flat = out->rank == 2 && count > 0 && out->shape[0] % count == 0;
  const fh_view matrices = is_flat ? fh_view_split_axis(out, 0, count) : *out;
  fh_partition groups;
  if (fh_expect_range(call, "the rank of x", x->rank, 2, 2) &&
      fh_expect_shape(call, weight, 2, (int64_t[]){x->shape[1], shape[2]}) &&
      fh_expect_shape(call, &matrices, 3, shape) &&
      fh_emit_partition(call, group_list, list_type, count, x->shape[1], &groups)) {
    fh_emit_gemm_by_terms(
        call, &(fh_gemm){&matrices, x, weight, adds ? &matrices : NULL, .alpha = 1, .beta = adds},
        &groups);
  }
}

static void plan_by_listed_terms(fh_call *call, const problem *p) {
  for (int list = 0; list < LISTS; list++) {
    const fh_view_list given = p->lists[list];
    const bool is_needed = list <= WEIGHT || list == OUT;
    if (given.count != is_needed || (is_needed && !fh_dtype_in(given.views->dtype, FH_FLOATS))) {
      fh_refuse(call, "with groupType 2, %s must be %s", list_names[list],
                is_needed ? "one floating tensor" : "empty");
    }
  }
  if (!fh_expect_range(call, "with groupType 2, actType", p->activation, 0, 0)) return;
  plan_by_terms(call, p->lists[X].views, p->lists[WEIGHT].views, p->lists[OUT].views, p->group_list,
                p->group_list_type, false);
}

static void plan_grouped(fh_call *call, problem *p) {
  if (p->group_type == 1) fh_refuse(call, "groupType is 1, which is not implemented");
  if (p->group_type == BY_NOTHING && p->group_list) {
    fh_refuse(call, "groupList must be null, as groupType is -1");
  }
  if (!fh_call_ok(call) || !expect_lists(call, p)) return;
  if (!p->group_list || p->lists[X].count > 1 || p->lists[OUT].count > 1) {
    return plan_one_by_one(call, p);
  }
  p->group_type == BY_TERMS ? plan_by_listed_terms(call, p) : plan_by_listed_rows(call, p);
}

void fh_plan_grouped_matmul(fh_call *call, const fh_grouped_matmul_args *a) {
  plan_grouped(call, &(problem){{a->x, a->weight, a->bias, a->scale, a->offset, a->antiquant_scale,
                                 a->antiquant_offset, [OUT] = a->out},
                                a->group_list});
}

void fh_plan_grouped_matmul_weight_nz(fh_call *call, const fh_grouped_matmul_weight_nz_args *a) {
  if (a->activation_input.count || a->activation_quant_scale.count ||
      a->activation_quant_offset.count || a->activation_feature_out.count ||
      a->dyn_quant_scale_out.count) {
    fh_refuse(call,
              "activationInput, activationQuantScale, activationQuantOffset, activationFeatureOut "
              "and dynQuantScaleOut are not implemented; they must be empty");
  }
  // actType numbers the activations as fh_activation does.
  if (a->act_type == FH_GELU_ERF) fh_refuse(call, "actType is 3, which is not implemented");
  plan_grouped(call, &(problem){{a->x, a->weight, a->bias, a->scale, a->offset, a->antiquant_scale,
                                 a->antiquant_offset, a->per_token_scale, a->out},
                                .group_list = a->group_list,
                                a->group_type,
                                a->group_list_type,
                                a->quant_group_size,
                                a->act_type});
}

void fh_plan_grouped_matmul_v5(fh_call *call, const fh_grouped_matmul_v5_args *a) {
  fh_plan_grouped_matmul_weight_nz(
      call,
      &(fh_grouped_matmul_weight_nz_args){
          a->x, a->weight, a->bias, a->scale, a->offset, a->antiquant_scale, a->antiquant_offset,
          a->per_token_scale, a->group_list, a->activation_input, a->activation_quant_scale,
          a->activation_quant_offset, a->split_item, a->group_type, a->group_list_type, a->act_type,
          .out = a->out, a->activation_feature_out, a->dyn_quant_scale_out});
}

void fh_plan_grouped_matmul_v4(fh_call *call, const fh_grouped_matmul_v4_args *a) {
  fh_plan_grouped_matmul_v5(
      call,
      &(fh_grouped_matmul_v5_args){
          a->x, a->weight, a->bias, a->scale, a->offset, a->antiquant_scale, a->antiquant_offset,
          a->per_token_scale, a->group_list, a->activation_input, a->activation_quant_scale,
          a->activation_quant_offset, a->split_item, a->group_type, a->group_list_type, a->act_type,
          .out = a->out, a->activation_feature_out, a->dyn_quant_scale_out});
}

void fh_plan_grouped_matmul_add_v2(fh_call *call, const fh_grouped_matmul_add_v2_args *a) {
  const fh_view x = fh_view_transpose(a->x, 0, a->transpose_x);
  const fh_view weight = fh_view_transpose(a->weight, 0, a->transpose_weight);
  plan_by_terms(call, &x, &weight, a->y_ref, a->group_list, a->group_list_type, true);
}

void fh_plan_grouped_matmul_add(fh_call *call, const fh_grouped_matmul_add_args *a) {
  fh_plan_grouped_matmul_add_v2(call, &(fh_grouped_matmul_add_v2_args){
                                          a->x, a->weight, a->group_list, a->y_ref, a->transpose_x,
                                          a->transpose_weight, a->group_type, FH_GROUP_ENDS});
}
