// The arguments of HCCL's collectives, which are plain pointers and counts, as views.
#pragma once

#include "hccl/hccl.h"
#include "hccl/steps.h"

// Each returns something harmless after a failure.
fh_dtype fh_bind_hccl_dtype(fh_call *call, const char *name, HcclDataType type);
fh_rank_reduction fh_bind_reduction(fh_call *call, HcclReduceOp op);
int32_t fh_bind_rank(fh_call *call, const fh_group *group, const char *name, uint32_t rank);

// `parts` times `count` elements.
fh_view fh_bind_buffer(fh_call *call, const char *name, const void *address, fh_dtype dtype,
                       uint64_t count, int32_t parts);

// A buffer as long as `part`. It is `part` itself if it lies there, as for a call in place.
fh_view fh_bind_like(fh_call *call, const char *name, const void *address, const fh_view *part);

// A buffer with a part for each rank, where the program's arrays say.
typedef struct {
  fh_view whole;
  const uint64_t *counts, *starts;
} fh_parts;

fh_parts fh_bind_parts(fh_call *call, const fh_group *group, const char *name, const void *address,
                       fh_dtype dtype, const void *counts, const void *starts);

// One rank's part of a buffer of equal parts.
static inline fh_view fh_equal_part(const fh_view *whole, const fh_group *group, int32_t rank) {
  const int64_t count = whole->shape[0] / group->size;
  return fh_view_slice(whole, 0, rank * count, count, 1);
}

// Only while the call has not failed.
static inline fh_view fh_part(const fh_parts *parts, int32_t rank) {
  const int64_t count = (int64_t)parts->counts[rank];
  return fh_view_slice(&parts->whole, 0, count ? (int64_t)parts->starts[rank] : 0, count, 1);
}
