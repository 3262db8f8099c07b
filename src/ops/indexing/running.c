#include "ops/indexing/running.h"

#include "plan/copy.h"
#include "plan/indexing.h"
#include "plan/scan.h"

fh_view fh_emit_running_sums(fh_call *call, const fh_view *counts) {
  const fh_view sums = fh_add_like(call, ACL_INT64, counts);
  fh_emit_scan(call, FH_REDUCE_SUM, &sums, counts, NULL);
  return sums;
}

fh_view fh_emit_segments(fh_call *call, const fh_view *cuts, int64_t length) {
  const fh_view marks = fh_emit_counts(call, cuts, length + 1);
  const fh_view within = fh_view_slice(&marks, 0, 0, length, 1);
  return fh_emit_running_sums(call, &within);
}
