// The operators behind torch_npu's npu_mish and npu_silu.
#include "ops/aclop/aclop.h"
#include "ops/elementwise/activation.ops.h"

static const fh_parameter forward[] = {{"x", FH_IN, FH_FLOATS}, {"y", FH_OUT, FH_FLOATS}, {0}};

static void plan_mish(fh_call *call, const fh_view *const *tensors,
                      const fh_attributes *attributes) {
  (void)attributes;
  fh_plan_mish(call, &(fh_mish_args){tensors[0], tensors[1]});
}

static void plan_mish_grad(fh_call *call, const fh_view *const *tensors,
                           const fh_attributes *attributes) {
  (void)attributes;
  fh_plan_mish_backward(call, &(fh_mish_backward_args){tensors[0], tensors[1], tensors[2]});
}

static void plan_swish(fh_call *call, const fh_view *const *tensors,
                       const fh_attributes *attributes) {
  (void)attributes;
  fh_plan_silu(call, &(fh_silu_args){tensors[0], tensors[1]});
}

// The slope follows from x, so y is not read.
static void plan_swish_grad(fh_call *call, const fh_view *const *tensors,
                            const fh_attributes *attributes) {
  (void)attributes;
  fh_plan_silu_backward(call, &(fh_silu_backward_args){tensors[0], tensors[1], tensors[3]});
}

const fh_aclop fh_activation_aclops[] = {
    {{"Mish", .parameters = forward}, NULL, plan_mish},
    {{"MishGrad", .parameters = (fh_parameter[]){{"grad", FH_IN, FH_FLOATS},
                                                 {"x", FH_IN, FH_FLOATS},
                                                 {"grad_x", FH_OUT, FH_FLOATS},
                                                 {0}}},
     NULL,
     plan_mish_grad},
    {{"Swish", .parameters = forward}, (fh_attribute_rule[]){{"scale", "1"}, {0}}, plan_swish},
    {{"SwishGrad", .parameters = (fh_parameter[]){{"grad", FH_IN, FH_FLOATS},
                                                  {"x", FH_IN, FH_FLOATS},
                                                  {"y", FH_IN, FH_FLOATS},
                                                  {"grad_x", FH_OUT, FH_FLOATS},
                                                  {0}}},
     NULL,
     plan_swish_grad},
    {{0}},
};
