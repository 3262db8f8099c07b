// The operator behind torch_npu's npu_bmmV2.
#include "ops/aclop/aclop.h"
#include "ops/matmul/matmul.ops.h"

static fh_view factor(const fh_view *stored, const fh_attributes *attributes, const char *flag) {
  return fh_attribute_flag(attributes, flag)
             ? fh_view_transpose(stored, stored->rank - 2, stored->rank - 1)
             : *stored;
}

static void plan_batch_matmul(fh_call *call, const fh_view *const *tensors,
                              const fh_attributes *attributes) {
  const fh_view x1 = factor(tensors[0], attributes, "adj_x1");
  const fh_view x2 = factor(tensors[1], attributes, "adj_x2");
  fh_plan_matmul(call, &(fh_matmul_args){&x1, &x2, tensors[2]});
}

enum { MATRICES = (2 << FH_MAX_RANK) - (1 << 2) };

static const fh_parameter parameters[] = {{"x1", FH_IN, FH_FLOATS, MATRICES},
                                          {"x2", FH_IN, FH_FLOATS, MATRICES},
                                          {"y", FH_OUT, FH_FLOATS},
                                          {0}};
static const fh_attribute_rule rules[] = {{"adj_x1", "true|false"}, {"adj_x2", "true|false"}, {0}};

const fh_aclop fh_product_aclops[] = {
    {{"BatchMatMul", parameters}, rules, plan_batch_matmul},
    {{0}},
};
