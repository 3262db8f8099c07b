#include "hccl/api/buffers.h"

#include <inttypes.h>

#include "base/arith.h"

static const uint64_t most_elements = UINT64_C(1) << 52;

fh_dtype fh_bind_hccl_dtype(fh_call *call, const char *name, HcclDataType type) {
  static const fh_dtype dtypes[] = {
      [HCCL_DATA_TYPE_INT8] = ACL_INT8,     [HCCL_DATA_TYPE_INT16] = ACL_INT16,
      [HCCL_DATA_TYPE_INT32] = ACL_INT32,   [HCCL_DATA_TYPE_FP16] = ACL_FLOAT16,
      [HCCL_DATA_TYPE_FP32] = ACL_FLOAT,    [HCCL_DATA_TYPE_INT64] = ACL_INT64,
      [HCCL_DATA_TYPE_UINT64] = ACL_UINT64, [HCCL_DATA_TYPE_UINT8] = ACL_UINT8,
      [HCCL_DATA_TYPE_UINT16] = ACL_UINT16, [HCCL_DATA_TYPE_UINT32] = ACL_UINT32,
      [HCCL_DATA_TYPE_FP64] = ACL_DOUBLE,   [HCCL_DATA_TYPE_BFP16] = ACL_BF16,
  };
  if ((unsigned)type >= FH_COUNT_OF(dtypes)) {
    fh_refuse(call, "%s is %d; expected an HcclDataType", name, (int)type);
    return ACL_UINT8;
  }
  if (fh_dtype_in(dtypes[type], fh_chip_missing_dtypes(call->chip->family))) {
    fh_refuse_on_chip(call, "%s cannot be %s", name, fh_dtype_name(dtypes[type]));
  }
  return dtypes[type];
}

fh_rank_reduction fh_bind_reduction(fh_call *call, HcclReduceOp op) {
  static const fh_rank_reduction reductions[] = {[HCCL_REDUCE_SUM] = FH_RANKS_SUM,
                                                 [HCCL_REDUCE_PROD] = FH_RANKS_PRODUCT,
                                                 [HCCL_REDUCE_MAX] = FH_RANKS_MAX,
                                                 [HCCL_REDUCE_MIN] = FH_RANKS_MIN};
  if ((unsigned)op < FH_COUNT_OF(reductions)) return reductions[op];
  fh_refuse(call, "op is %d; expected an HcclReduceOp", (int)op);
  return FH_RANKS_SUM;
}

int32_t fh_bind_rank(fh_call *call, const fh_group *group, const char *name, uint32_t rank) {
  if (rank < (uint32_t)group->size) return (int32_t)rank;
  fh_refuse(call, "%s is %u; expected a rank below %d", name, rank, group->size);
  return 0;
}

fh_view fh_bind_buffer(fh_call *call, const char *name, const void *address, fh_dtype dtype,
                       uint64_t count, int32_t parts) {
  if (count > most_elements / parts) {
    fh_refuse(call, "%s is given a count of %" PRIu64 ", which is too large", name, count);
  }
  if (!address && count > 0) fh_refuse_null(call, name);
  if ((uintptr_t)address % fh_dtype_size(dtype) != 0) {
    fh_refuse(call, "%s is %p, which is not aligned for %s", name, address, fh_dtype_name(dtype));
  }
  fh_view view = fh_view_dense(dtype, 1, &(int64_t){fh_call_ok(call) ? (int64_t)count * parts : 0});
  if (fh_add_slot(call, FH_SLOT_ARGUMENT, name, &view))
    call->addresses[view.slot] = (void *)address;
  return view;
}

fh_view fh_bind_like(fh_call *call, const char *name, const void *address, const fh_view *part) {
  if (!fh_call_ok(call)) return *part;
  const uintptr_t there =
      (uintptr_t)call->addresses[part->slot] + part->offset * fh_dtype_size(part->dtype);
  if (there == (uintptr_t)address) return *part;
  return fh_bind_buffer(call, name, address, part->dtype, part->shape[0], 1);
}

fh_parts fh_bind_parts(fh_call *call, const fh_group *group, const char *name, const void *address,
                       fh_dtype dtype, const void *counts, const void *starts) {
  fh_parts parts = {.counts = counts, .starts = starts};
  uint64_t end = 0;
  if (!counts || !starts) fh_refuse(call, "the counts or the displacements of %s are null", name);
  for (int32_t rank = 0; counts && starts && rank < group->size; rank++) {
    const uint64_t count = parts.counts[rank], start = parts.starts[rank];
    if (count == 0) continue;
    if (count > most_elements || start > most_elements) {
      fh_refuse(call,
                "%s is given %" PRIu64 " elements at %" PRIu64 " for rank %d, which is too far",
                name, count, start, rank);
    } else if (start + count > end) {
      end = start + count;
    }
  }
  parts.whole = fh_bind_buffer(call, name, address, dtype, end, 1);
  return parts;
}
