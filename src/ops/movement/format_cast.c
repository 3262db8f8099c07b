#include <string.h>

#include "aclnnop/aclnn_npu_format_cast.h"
#include "base/alloc.h"
#include "ops/movement/format_cast.ops.h"
#include "ops/movement/rearrange.h"
#include "tensor/descriptor.h"

void fh_plan_npu_format_cast(fh_call *call, const fh_npu_format_cast_args *args) {
  fh_emit_result(call, args->dst_tensor, args->src_tensor);
}

aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor *srcTensor, int dstFormat,
                                                     int additionalDtype, int64_t **dstShape,
                                                     uint64_t *dstShapeSize, int *actualFormat) {
  (void)dstFormat, (void)additionalDtype;
  const fh_tensor *source = fh_descriptor_find(FH_HANDLE_TENSOR, srcTensor, __func__, "srcTensor");
  if (!source) return fh_last_error();
  if (!dstShape) return fh_fail_null(__func__, "dstShape");
  if (!dstShapeSize) return fh_fail_null(__func__, "dstShapeSize");
  if (!actualFormat) return fh_fail_null(__func__, "actualFormat");
  if (!source->is_representable) {
    return fh_fail(ACLNN_ERR_PARAM_INVALID, __func__, "srcTensor is past the limits of a tensor");
  }
  const fh_view view = fh_tensor_view(source);
  int64_t *shape = fh_malloc(sizeof view.shape);
  if (!shape) return fh_fail(ACL_ERROR_BAD_ALLOC, __func__, "out of host memory");
  *dstShape = memcpy(shape, view.shape, sizeof view.shape);
  *dstShapeSize = view.rank;
  *actualFormat = ACL_FORMAT_ND;
  return ACL_SUCCESS;
}
