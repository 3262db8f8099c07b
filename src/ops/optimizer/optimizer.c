#include "ops/optimizer/optimizer.ops.h"
#include "plan/expect.h"
#include "plan/map.h"

enum { ADAM_FACTORS = 8 };

static bool expect_numbers(fh_call *call, int count, const fh_view *const *given,
                           fh_view *numbers) {
  for (int i = 0; i < count; i++) {
    if (!fh_expect_shape_loosely(call, given[i], 0, given[i]->shape, &numbers[i])) return false;
  }
  return true;
}

// A null view passes.
static bool expect_like(fh_call *call, const fh_view *view, const fh_view *parameter) {
  return !view || fh_expect_shape(call, view, parameter->rank, parameter->shape);
}

typedef struct {
  const fh_view *var, *m, *v, *most, *grad;
  bool maximize, nesterov;
} adam_step;

static void add_factors(fh_call *call, fh_view factors[ADAM_FACTORS]) {
  const fh_view all = fh_add_temporary(call, ACL_DOUBLE, 1, (int64_t[]){ADAM_FACTORS});
  for (int i = 0; i < ADAM_FACTORS; i++) factors[i] = fh_view_select(&all, 0, i);
}

static void emit_adam(fh_call *call, adam_step s, const fh_view factors[ADAM_FACTORS]) {
  if (expect_like(call, s.m, s.var) && expect_like(call, s.v, s.var) &&
      expect_like(call, s.most, s.var) && expect_like(call, s.grad, s.var)) {
    fh_emit_adam(call, fh_compute_type(s.var->dtype), s.var, s.m, s.v, s.most, s.grad, factors,
                 s.maximize, s.nesterov, s.var, s.m, s.v, s.most);
  }
}

void fh_plan_apply_adam_wv2(fh_call *call, const fh_apply_adam_wv2_args *args) {
  fh_view step, factors[ADAM_FACTORS];
  if (!expect_numbers(call, 1, &args->step, &step)) return;
  add_factors(call, factors);
  fh_emit_adam_w_factors_at(call, &step, args->lr, args->weight_decay, args->beta1, args->beta2,
                            args->eps, factors);
  emit_adam(call,
            (adam_step){args->var_ref, args->m_ref, args->v_ref, args->max_grad_norm_ref,
                        args->grad, .maximize = args->maximize},
            factors);
}

void fh_plan_apply_adam_w(fh_call *call, const fh_apply_adam_w_args *args) {
  const fh_view *const given[] = {args->beta1_power,  args->beta2_power, args->lr,
                                  args->weight_decay, args->beta1,       args->beta2,
                                  args->eps};
  fh_view numbers[7], factors[ADAM_FACTORS];
  if (!expect_numbers(call, 7, given, numbers)) return;
  add_factors(call, factors);
  fh_emit_adam_w_factors_after(call, numbers, factors);
  emit_adam(call,
            (adam_step){args->var_ref, args->m_ref, args->v_ref, args->max_grad_norm_ref,
                        args->grad, .maximize = args->maximize},
            factors);
}

void fh_plan_apply_adam(fh_call *call, const fh_apply_adam_args *args) {
  const fh_view *const given[] = {args->beta1_power, args->beta2_power, args->lr,
                                  args->beta1,       args->beta2,       args->epsilon};
  fh_view numbers[6], factors[ADAM_FACTORS];
  if (!expect_numbers(call, 6, given, numbers)) return;
  add_factors(call, factors);
  fh_emit_adam_factors_from(call, numbers, factors);
  emit_adam(call,
            (adam_step){args->var_ref, args->m_ref, args->v_ref, NULL, args->grad,
                        .nesterov = args->use_nesterov},
            factors);
}

static bool expect_one_each(fh_call *call, const char *name, fh_view_list list, int32_t count) {
  return list.count == count ||
         fh_refuse(call, "%s has %d members; expected %d, as params has", name, list.count, count);
}

void fh_plan_fused_sgd(fh_call *call, const fh_fused_sgd_args *args) {
  const int32_t count = args->params.count;
  const bool has_buffers = args->momentum_buffers.count > 0, unscales = args->grad_scale;
  fh_view scale;
  if (!expect_one_each(call, "grads", args->grads, count) ||
      (has_buffers && !expect_one_each(call, "momentumBuffers", args->momentum_buffers, count)) ||
      (unscales && !expect_numbers(call, 1, &args->grad_scale, &scale))) {
    return;
  }
  for (int32_t i = 0; i < count; i++) {
    const fh_view *param = &args->params.views[i], *grad = &args->grads.views[i];
    const fh_view *buffer = has_buffers ? &args->momentum_buffers.views[i] : NULL;
    if (!expect_like(call, grad, param) || !expect_like(call, buffer, param)) return;
    fh_emit_sgd(call, fh_compute_type(param->dtype), param, grad, buffer, unscales ? &scale : NULL,
                args->weight_decay, args->momentum, args->lr, 1.0 - args->dampening, args->nesterov,
                args->maximize ? -1 : 1, args->is_first_step, param, unscales ? grad : NULL,
                buffer);
  }
}

void fh_plan_amp_update_scale(fh_call *call, const fh_amp_update_scale_args *args) {
  const fh_view *const given[] = {args->current_scale, args->growth_tracker, args->found_inf,
                                  args->updated_scale, args->updated_growth_tracker};
  fh_view numbers[5];
  if (!expect_numbers(call, 5, given, numbers)) return;
  fh_emit_update_scale(call, &numbers[0], &numbers[1], &numbers[2], args->growth_factor,
                       args->backoff_factor, args->growth_interval, &numbers[3], &numbers[4]);
}
