#include "aclnnop/aclnn_npu_format_cast.h"
#include "ops/movement/format_cast.ops.h"
#include "ops/movement/rearrange.h"
#include "ops/quantize/codes.h"
#include "plan/expect.h"
#include "tensor/descriptor.h"

void fh_plan_npu_format_cast(fh_call *call, const fh_npu_format_cast_args *args) {
  const fh_view *from = args->src_tensor, *to = args->dst_tensor;
  fh_view from_bytes, to_bytes;
  if (fh_expect_same_dtype(call, to, from) && fh_expect_whole_bytes(call, from, &from_bytes) &&
      fh_expect_whole_bytes(call, to, &to_bytes)) {
    fh_emit_result(call, &to_bytes, &from_bytes);
  }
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
