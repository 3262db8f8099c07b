#include "aclnnop/aclnn_npu_format_cast.h"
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
  *actualFormat = ACL_FORMAT_ND;
  return aclGetViewShape(srcTensor, dstShape, dstShapeSize);
}
