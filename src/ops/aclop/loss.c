// The operator behind torch_npu's npu_softmax_cross_entropy_with_logits.
#include "ops/aclop/aclop.h"
#include "ops/reduction/softmax.ops.h"

static void plan_cross_entropy(fh_call *call, const fh_view *const *tensors,
                               const fh_attributes *attributes) {
  (void)attributes;
  fh_plan_softmax_cross_entropy_with_logits(
      call,
      &(fh_softmax_cross_entropy_with_logits_args){tensors[0], tensors[1], tensors[2], tensors[3]});
}

static const fh_parameter parameters[] = {{"features", FH_IN, FH_FLOATS, .ranks = 1 << 2},
                                          {"labels", FH_IN, FH_FLOATS},
                                          {"loss", FH_OUT, FH_FLOATS},
                                          {"backprop", FH_OUT, FH_FLOATS},
                                          {0}};

const fh_aclop fh_loss_aclops[] = {
    {{"SoftmaxCrossEntropyWithLogits", parameters}, NULL, plan_cross_entropy},
    {{0}},
};
