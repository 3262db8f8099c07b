#include "prim/normalize.h"

#include <inttypes.h>

#include "base/arith.h"
#include "ops/reduction/normalize.ops.h"
#include "plan/expect.h"
#include "plan/map.h"

// `views` are in the primitive's order, and null where absent. The weight and the bias broadcast.
static void plan_normalize(fh_call *call, const fh_view *const *views, fh_normalize_params params) {
  const fh_view *x = views[FH_NORMALIZE_INPUT];
  const int leading_rank = x->rank - params.row_rank;
  fh_operand operands[FH_NORMALIZE_OPERANDS];
  bool writes = false;
  for (int i = 0; i < FH_NORMALIZE_OPERANDS; i++) {
    fh_operand *operand = &operands[i];
    if (!views[i] || i == FH_NORMALIZE_INPUT) {
      *operand = fh_reads(views[i]);
    } else if (i < FH_NORMALIZE_OUT) {
      operand->access = FH_READ;
      if (!fh_expect_broadcast(call, views[i], x->rank, x->shape, &operand->view)) return;
    } else {
      operand->access = FH_WRITE;
      const int rank = i == FH_NORMALIZE_OUT ? x->rank : leading_rank;
      if (!fh_expect_shape_loosely(call, views[i], rank, x->shape, &operand->view)) return;
      writes |= fh_view_count(views[i]) > 0;
    }
  }
  if (writes)
    fh_add_step(call, FH_PRIM_NORMALIZE, FH_NORMALIZE_OPERANDS, operands, &params, sizeof params);
}

static bool expect_trailing_axes(fh_call *call, const char *name, fh_ints shape, const fh_view *x) {
  bool matches = shape.count >= 1 && shape.count <= x->rank;
  for (int64_t i = 0; matches && i < shape.count; i++) {
    matches = shape.values[i] == x->shape[x->rank - shape.count + i];
  }
  if (matches) return true;
  return fh_refuse(call, "%s is %s; expected the last axes of the input's shape, %s", name,
                   fh_dims_text((int)fh_min(shape.count, FH_MAX_RANK + 1), shape.values).text,
                   fh_shape_text(x).text);
}

static void plan_rms_norm(fh_call *call, const fh_view *x, const fh_view *gamma, double epsilon,
                          const fh_view *y, const fh_view *rstd) {
  fh_ints row = {gamma->rank, gamma->shape};
  for (; row.count > 1 && row.values[0] == 1; row.count--) row.values++;
  if (!expect_trailing_axes(call, "the shape of gamma", row, x)) return;
  const fh_view *views[] = {x, gamma, NULL, y, NULL, rstd};
  plan_normalize(call, views, (fh_normalize_params){(int32_t)row.count, false, epsilon});
}

void fh_plan_rms_norm(fh_call *call, const fh_rms_norm_args *args) {
  plan_rms_norm(call, args->x, args->gamma, args->eps, args->y, args->rstd);
}

void fh_plan_add_rms_norm(fh_call *call, const fh_add_rms_norm_args *args) {
  const fh_view *x1 = args->x1, *x2 = args->x2;
  fh_view sum;
  if (!fh_expect_shape_loosely(call, args->x_out, x1->rank, x1->shape, &sum)) return;
  fh_emit_add_residual(call, fh_compute_type(fh_promote(x1->dtype, x2->dtype)), x1, x2, &sum);
  plan_rms_norm(call, &sum, args->gamma, args->eps, args->y, args->rstd);
}

void fh_plan_layer_norm(fh_call *call, const fh_layer_norm_args *args) {
  const fh_view *views[] = {args->x, args->weight, args->bias, args->out, args->mean, args->rstd};
  const fh_ints row = args->shape;
  if (!expect_trailing_axes(call, "shape", row, args->x)) return;
  for (int i = FH_NORMALIZE_WEIGHT; i <= FH_NORMALIZE_BIAS; i++) {
    if (views[i]) fh_expect_shape(call, views[i], (int)row.count, row.values);
  }
  plan_normalize(call, views, (fh_normalize_params){(int32_t)row.count, true, args->eps});
}

static bool expect_grouping(fh_call *call, const fh_view *x, int64_t batch, int64_t channels,
                            int64_t area, int64_t groups) {
  int64_t actual_area = 1;
  for (int axis = 2; axis < x->rank; axis++) actual_area *= x->shape[axis];
  fh_expect_range(call, "N", batch, x->shape[0], x->shape[0]);
  fh_expect_range(call, "C", channels, x->shape[1], x->shape[1]);
  fh_expect_range(call, "HxW", area, actual_area, actual_area);
  if (!fh_expect_range(call, "groups", groups, 1, fh_max(channels, 1))) return false;
  return channels % groups == 0 ||
         fh_refuse(call, "groups is %" PRId64 "; expected a divisor of C, %" PRId64, groups,
                   channels);
}

static void plan_group_norm(fh_call *call, const fh_view *const *views, int64_t groups,
                            double epsilon) {
  const fh_view *x = views[FH_NORMALIZE_INPUT];
  const fh_view *operands[] = {[FH_NORMALIZE_MEAN] = views[FH_NORMALIZE_MEAN],
                               views[FH_NORMALIZE_RSTD]};
  fh_view grouped[FH_NORMALIZE_OUT + 1];
  for (int i = 0; i <= FH_NORMALIZE_OUT; i++) {
    const bool is_per_channel = i == FH_NORMALIZE_WEIGHT || i == FH_NORMALIZE_BIAS;
    if (is_per_channel && !views[i]) continue;
    fh_view view;
    if (is_per_channel) {
      if (!fh_expect_shape_loosely(call, views[i], 2, (int64_t[]){1, x->shape[1]}, &view)) return;
      while (view.rank < x->rank) view = fh_view_insert_axis(&view, view.rank, 1);
    } else if (!fh_expect_shape_loosely(call, views[i], x->rank, x->shape, &view)) {
      return;
    }
    grouped[i] = fh_view_split_axis(&view, 1, groups);
    operands[i] = &grouped[i];
  }
  plan_normalize(call, operands, (fh_normalize_params){x->rank - 1, true, epsilon});
}

void fh_plan_group_norm(fh_call *call, const fh_group_norm_args *args) {
  const fh_view *views[] = {args->x, args->gamma, args->beta, args->out, args->mean, args->rstd};
  if (expect_grouping(call, args->x, args->n, args->c, args->hx_w, args->groups)) {
    plan_group_norm(call, views, args->groups, args->eps);
  }
}
