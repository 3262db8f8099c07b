// torch_npu changes a tensor's format through this. Every format here is plain, so it is a copy.
#include "ops/aclop/aclop.h"
#include "plan/copy.h"

static void plan_identity(fh_call *call, const fh_view *const *tensors,
                          const fh_attributes *attributes) {
  (void)attributes;
  const fh_view *y = tensors[1];
  fh_view x = *tensors[0];
  fh_view_reshape(tensors[0], y->rank, y->shape, &x);
  fh_emit_copy(call, y, &x);
}

static const fh_parameter parameters[] = {
    {"x", FH_IN, FH_SCALAR_DTYPES}, {"y", FH_OUT, FH_SCALAR_DTYPES}, {0}};

const fh_aclop fh_identity_aclops[] = {
    {{"Identity", parameters}, NULL, plan_identity},
    {{0}},
};
