// On an NPU these re-lay a weight into tiles. Foothill's products read weights where they lie, so
// the bytes stay as they are and need no padding.
#include <inttypes.h>

#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "base/arith.h"
#include "ops/matmul/matmul.ops.h"
#include "tensor/descriptor.h"

#define WEIGHT_DTYPES (FH_FLOATS | FH_DT(INT8))

void fh_plan_trans_matmul_weight(fh_call *call, const fh_trans_matmul_weight_args *args) {
  (void)call, (void)args;
}

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *shape, aclDataType dtype,
                                             uint64_t *size) {
  const fh_array *sizes = fh_descriptor_find(FH_HANDLE_INT_ARRAY, shape, __func__, "shape");
  if (!sizes) return fh_last_error();
  if (!size) return fh_fail_null(__func__, "size");
  if (!fh_dtype_in(dtype, WEIGHT_DTYPES)) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, __func__, "dtype is %s; expected %s",
                   fh_dtype_name(dtype), fh_dtype_set_text(WEIGHT_DTYPES).text);
  }
  int64_t bytes = fh_dtype_size(dtype);
  for (int64_t axis = 0; axis < sizes->count; axis++) {
    const int64_t extent = ((const int64_t *)sizes->elements)[axis];
    if (extent >= 0 && fh_mul_fits(bytes, extent, &bytes)) continue;
    return fh_fail(ACLNN_ERR_PARAM_INVALID, __func__,
                   "shape[%" PRId64 "] is %" PRId64 "; sizes must not be negative or overflow",
                   axis, extent);
  }
  *size = bytes;
  return ACL_SUCCESS;
}
