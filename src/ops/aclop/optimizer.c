// The operators behind torch_npu's npu_apply_adam and npu_apply_adam_w, before Ascend 950.
#include "ops/aclop/aclop.h"
#include "ops/optimizer/optimizer.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"

// The first inputs are var, m and v, and so are the outputs, in which the step is then taken.
enum { STATES = 3 };

static bool start_from_inputs(fh_call *call, const fh_view *const *inputs,
                              const fh_view *const *outputs) {
  for (int i = 0; i < STATES; i++) {
    if (!fh_expect_shape(call, outputs[i], inputs[i]->rank, inputs[i]->shape)) return false;
    fh_emit_copy(call, outputs[i], inputs[i]);
  }
  return true;
}

static void plan_adam(fh_call *call, const fh_view *const *tensors,
                      const fh_attributes *attributes) {
  const fh_view *const *in = tensors + STATES, *const *out = in + 7;
  if (!start_from_inputs(call, tensors, out)) return;
  fh_plan_apply_adam(
      call,
      &(fh_apply_adam_args){out[0], out[1], out[2], in[0], in[1], in[2], in[3], in[4], in[5], in[6],
                            .use_nesterov = fh_attribute_flag(attributes, "use_nesterov")});
}

static void plan_adam_w(fh_call *call, const fh_view *const *tensors,
                        const fh_attributes *attributes) {
  const fh_view *const *in = tensors + STATES, *const *out = in + 9;
  if (!start_from_inputs(call, tensors, out)) return;
  fh_plan_apply_adam_w(
      call,
      &(fh_apply_adam_w_args){out[0], out[1], out[2], in[0], in[1], in[2], in[3], in[4], in[5],
                              in[6], in[7], .maximize = fh_attribute_flag(attributes, "maximize")});
}

#define IN(name) \
  { name, FH_IN, FH_FLOATS }
#define OUT(name) \
  { name, FH_OUT, FH_FLOATS }

// clang-format off
static const fh_parameter adam[] = {
    IN("var"), IN("m"), IN("v"), IN("beta1_power"), IN("beta2_power"), IN("lr"), IN("beta1"),
    IN("beta2"), IN("epsilon"), IN("grad"), OUT("var_out"), OUT("m_out"), OUT("v_out"), {0}};
static const fh_parameter adam_w[] = {
    IN("var"), IN("m"), IN("v"), IN("beta1_power"), IN("beta2_power"), IN("lr"), IN("weight_decay"),
    IN("beta1"), IN("beta2"), IN("epsilon"), IN("grad"),
    {"max_grad_norm", FH_IN | FH_OPTIONAL, FH_FLOATS}, OUT("var_out"), OUT("m_out"), OUT("v_out"), {0}};
// clang-format on

const fh_aclop fh_optimizer_aclops[] = {
    {{"ApplyAdamD", adam},
     (fh_attribute_rule[]){{"use_locking", "true|false"}, {"use_nesterov", "true|false"}, {0}},
     plan_adam,
     .host_inputs = 0x3F << STATES},
    // No output could hold amsgrad's maximum.
    {{"ApplyAdamW", adam_w},
     (fh_attribute_rule[]){{"amsgrad", "false"}, {"maximize", "true|false"}, {0}},
     plan_adam_w,
     .host_inputs = 0x7F << STATES},
    {{0}},
};
