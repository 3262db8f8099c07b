#include "plan/normalize.h"

#include "base/arith.h"
#include "plan/convert.h"
#include "plan/expect.h"
#include "plan/normalize.ops.h"
#include "plan/reduce.h"
#include "prim/rescale.h"

static fh_operand expect_repeated(fh_call *call, const fh_view *view, const fh_view *x) {
  fh_operand operand = fh_reads(view);
  if (view) fh_expect_broadcast(call, view, x->rank, x->shape, &operand.view);
  return operand;
}

// The shape is that of axes [begin, end) of `x`. One empty shape is as good as another.
static fh_operand expect_part(fh_call *call, const fh_view *view, unsigned access, const fh_view *x,
                              int begin, int end) {
  fh_operand operand = fh_operand_of(view, access);
  if (!view) return operand;
  const fh_view wanted = fh_view_dense(view->dtype, end - begin, x->shape + begin);
  if (fh_view_count(view) == 0 && fh_view_count(&wanted) == 0) {
    operand.view = wanted;
    operand.view.slot = view->slot;
  } else {
    fh_expect_shape_loosely(call, view, wanted.rank, wanted.shape, &operand.view);
  }
  return operand;
}

static bool has_elements(const fh_view *view) { return view && fh_view_count(view) > 0; }

void fh_emit_normalize(fh_call *call, const fh_norm *norm, fh_normalize_params params) {
  const fh_view *x = norm->input;
  const int rank = x->rank - params.row_rank;
  const fh_operand operands[FH_NORMALIZE_OPERANDS] = {
      fh_reads(x),
      expect_repeated(call, norm->weight, x),
      expect_repeated(call, norm->bias, x),
      expect_part(call, norm->out, FH_WRITE, x, 0, x->rank),
      expect_part(call, norm->mean, FH_WRITE, x, 0, rank),
      expect_part(call, norm->rstd, FH_WRITE, x, 0, rank),
  };
  if (!has_elements(norm->out) && !has_elements(norm->mean) && !has_elements(norm->rstd)) return;
  fh_add_step(call, FH_PRIM_NORMALIZE, FH_NORMALIZE_OPERANDS, operands, &params, sizeof params);
}

void fh_emit_normalize_backward(fh_call *call, const fh_norm_gradients *norm, int row_rank) {
  const fh_view *x = norm->input;
  const int rank = x->rank - row_rank;
  const fh_operand operands[FH_NORMALIZE_BACKWARD_OPERANDS] = {
      expect_part(call, norm->grad, FH_READ, x, 0, x->rank),
      fh_reads(x),
      expect_part(call, norm->mean, FH_READ, x, 0, rank),
      expect_part(call, norm->rstd, FH_READ, x, 0, rank),
      expect_part(call, norm->weight, FH_READ, x, rank, x->rank),
      expect_part(call, norm->grad_input, FH_WRITE, x, 0, x->rank),
      expect_part(call, norm->grad_weight, FH_WRITE, x, rank, x->rank),
      expect_part(call, norm->grad_bias, FH_WRITE, x, rank, x->rank),
  };
  if (fh_view_count(x) == 0) {
    if (norm->grad_weight) fh_emit_zeros(call, norm->grad_weight);
    if (norm->grad_bias) fh_emit_zeros(call, norm->grad_bias);
  } else if (norm->grad_input || norm->grad_weight || norm->grad_bias) {
    fh_add_step(call, FH_PRIM_NORMALIZE_BACKWARD, FH_NORMALIZE_BACKWARD_OPERANDS, operands, NULL,
                0);
  }
}

int fh_expect_row_shape(fh_call *call, const char *name, fh_ints shape, const fh_view *x) {
  bool matches = shape.count >= 1 && shape.count <= x->rank;
  for (int64_t i = 0; matches && i < shape.count; i++) {
    matches = shape.values[i] == x->shape[x->rank - shape.count + i];
  }
  if (matches) return (int)shape.count;
  return fh_refuse(call, "%s is %s; expected the last axes of the input's shape, %s", name,
                   fh_dims_text((int)fh_min(shape.count, FH_MAX_RANK + 1), shape.values).text,
                   fh_shape_text(x).text);
}

int fh_expect_row_like(fh_call *call, const fh_view *weight, const fh_view *x) {
  fh_ints row = {weight->rank, weight->shape};
  for (; row.count > 1 && row.values[0] == 1; row.count--) row.values++;
  return fh_expect_row_shape(call, "the shape of gamma", row, x);
}

// The view with size 1 on the axes along which it only repeats.
static fh_view without_repeats(const fh_view *view) {
  fh_view distinct = *view;
  for (int axis = 0; axis < view->rank; axis++) {
    if (view->stride[axis] == 0) distinct.shape[axis] = 1;
  }
  return distinct;
}

typedef struct {
  fh_view centre, scale, shift;
} affine;

static affine emit_affine(fh_call *call, fh_dtype type, const fh_view *like, const fh_view *mean,
                          const fh_view *rstd, const fh_view *weight, const fh_view *bias) {
  affine made;
  made.centre = fh_add_temporary(call, type, like->rank, like->shape);
  made.scale = fh_add_temporary(call, type, like->rank, like->shape);
  made.shift = fh_add_temporary(call, type, like->rank, like->shape);
  fh_emit_fold_affine(call, mean, rstd, weight, bias, type == ACL_FLOAT, &made.centre, &made.scale,
                      &made.shift);
  return made;
}

// The first `count` of the primitive's coefficients are given.
static void emit_rescale(fh_call *call, const fh_view *out, const fh_view *x, const fh_view *grad,
                         const fh_view *coefficients, int count) {
  fh_operand operands[FH_RESCALE_OPERANDS] = {expect_part(call, out, FH_WRITE, x, 0, x->rank),
                                              fh_reads(x), fh_reads(grad)};
  for (int i = 0; i < FH_RESCALE_COEFFICIENTS; i++) {
    operands[FH_RESCALE_CENTRE + i] = expect_repeated(call, i < count ? &coefficients[i] : NULL, x);
  }
  if (fh_view_count(x) > 0)
    fh_add_step(call, FH_PRIM_RESCALE, FH_RESCALE_OPERANDS, operands, NULL, 0);
}

void fh_emit_input_gradient(fh_call *call, const fh_view *out, const fh_input_gradient *terms) {
  const fh_dtype type = fh_reduce_type(terms->x->dtype);
  fh_view all = *terms->scale, made[FH_RESCALE_COEFFICIENTS];
  if (terms->weight) fh_broadcast_shape(&all.rank, all.shape, terms->weight);
  for (int i = 0; i < FH_RESCALE_COEFFICIENTS; i++)
    made[i] = fh_add_temporary(call, type, all.rank, all.shape);
  fh_emit_gather_coefficients(call, type, terms->mean, terms->weight, terms->scale, terms->slope,
                              terms->shift, &made[0], &made[1], &made[2], &made[3], &made[4]);
  emit_rescale(call, out, terms->x, terms->grad, made, FH_RESCALE_COEFFICIENTS);
}

void fh_emit_standardise(fh_call *call, const fh_view *out, const fh_view *x, const fh_view *mean,
                         const fh_view *rstd, const fh_view *weight, const fh_view *bias) {
  if (fh_view_count(x) == 0) return;
  const fh_dtype type = fh_reduce_type(x->dtype);
  const fh_view weights = without_repeats(weight ? weight : rstd);
  const fh_view biases = without_repeats(bias ? bias : rstd);
  fh_view all = *rstd;
  fh_broadcast_shape(&all.rank, all.shape, &weights);
  fh_broadcast_shape(&all.rank, all.shape, &biases);
  // A weight and a bias for each channel, rather than each element, are applied to the statistics.
  if (fh_view_count(&all) <= fh_max(fh_view_count(x) / 4, fh_view_count(rstd))) {
    const affine both =
        emit_affine(call, type, &all, mean, rstd, weight ? &weights : NULL, bias ? &biases : NULL);
    return emit_rescale(call, out, x, NULL, (fh_view[]){both.centre, both.scale, both.shift}, 3);
  }
  const affine first = emit_affine(call, type, rstd, mean, rstd, NULL, NULL);
  fh_emit_apply_two_affines(call, type, x, &first.centre, &first.scale, &first.shift, weight, bias,
                            out);
}
