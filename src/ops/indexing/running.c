#include "ops/indexing/running.h"

#include "ops/indexing/running.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/require.h"
#include "plan/scan.h"

fh_view fh_emit_running_sums(fh_call *call, const fh_view *terms) {
  const fh_dtype dtype = fh_dtype_is_float(terms->dtype) ? terms->dtype : ACL_INT64;
  const fh_view sums = fh_add_like(call, dtype, terms);
  fh_emit_scan(call, FH_REDUCE_SUM, &sums, terms, NULL);
  return sums;
}

fh_view fh_emit_segments(fh_call *call, const fh_view *cuts, int64_t length) {
  const fh_view marks = fh_emit_counts(call, cuts, length + 1);
  const fh_view within = fh_view_slice(&marks, 0, 0, length, 1);
  return fh_emit_running_sums(call, &within);
}

bool fh_emit_origins(fh_call *call, const fh_view *lengths, int64_t total, const char *complaint,
                     fh_view *origins) {
  if (lengths->shape[0] == 0 && !fh_expect_range(call, "the total of no lengths", total, 0, 0))
    return false;
  const fh_view ends = fh_emit_running_sums(call, lengths);
  const fh_view is_bad = fh_add_like(call, ACL_INT32, lengths);
  fh_emit_check_lengths(call, lengths, &ends, total, lengths->shape[0] - 1, &is_bad);
  fh_emit_require(call, &is_bad, complaint);
  *origins = fh_emit_segments(call, &ends, total);
  return fh_call_ok(call);
}
