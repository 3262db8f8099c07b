#include "ops/elementwise/masked_softmax.ops.h"
#include "plan/expect.h"
#include "plan/map.h"
#include "plan/softmax.h"

static const double hidden_logit = -10000;

static fh_view add_working_copy(fh_call *call, const fh_view *x) {
  return fh_add_temporary(call, fh_compute_type(x->dtype), x->rank, x->shape);
}

void fh_plan_scaled_masked_softmax(fh_call *call, const fh_scaled_masked_softmax_args *args) {
  const fh_view *x = args->x;
  if (!fh_expect_shape(call, args->y, x->rank, x->shape)) return;
  const fh_view logits = add_working_copy(call, x);
  fh_emit_scale_or_hide(call, logits.dtype, x, args->mask, args->scale, hidden_logit, &logits);
  fh_emit_softmax(call, args->y, &logits, false);
}

void fh_plan_scaled_masked_softmax_backward(fh_call *call,
                                            const fh_scaled_masked_softmax_backward_args *args) {
  const fh_view *grad = args->grad_output;
  if (!fh_expect_shape(call, args->y, grad->rank, grad->shape) ||
      !fh_expect_shape(call, args->out, grad->rank, grad->shape)) {
    return;
  }
  const fh_view for_logits = add_working_copy(call, grad);
  fh_emit_softmax_backward(call, &for_logits, grad, args->y, false);
  fh_emit_scale_or_hide(call, for_logits.dtype, &for_logits, args->mask, args->scale, 0, args->out);
}

// No source says how a term of lower rank lines up with the windows and the heads.
static bool expect_rank_of(fh_call *call, const fh_view *term, const fh_view *x) {
  return !term || term->rank == x->rank ||
         fh_refuse(call, "%s has rank %d; expected %d, as x has", fh_name_of(call, term).text,
                   term->rank, x->rank);
}

void fh_plan_masked_softmax_with_rel_pos_bias(
    fh_call *call, const fh_masked_softmax_with_rel_pos_bias_args *args) {
  const fh_view *x = args->x;
  if (!expect_rank_of(call, args->atten_mask, x) ||
      !expect_rank_of(call, args->relative_pos_bias, x) ||
      !fh_expect_shape(call, args->out, x->rank, x->shape)) {
    return;
  }
  const fh_view logits = add_working_copy(call, x);
  fh_emit_scale_and_bias(call, logits.dtype, x, args->scale_value, args->atten_mask,
                         args->relative_pos_bias, &logits);
  fh_emit_softmax(call, args->out, &logits, false);
}
