#include "ops/indexing/running.h"

#include "ops/indexing/running.ops.h"
#include "plan/copy.h"
#include "plan/expect.h"
#include "plan/indexing.h"
#include "plan/reduce.h"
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

// A sum that has wrapped around has a partial sum beyond the total, which is a bad cut.
static void emit_length_check(fh_call *call, const fh_view *lengths, const fh_view *ends,
                              int64_t total, const char *complaint) {
  const fh_view sum = fh_view_select(ends, 0, ends->shape[0] - 1);
  const fh_view least = fh_add_like(call, ACL_INT64, &sum),
                is_bad = fh_add_like(call, ACL_INT32, &sum);
  fh_emit_reduce(call, &least, lengths, NULL, (fh_reduce_params){FH_REDUCE_MIN, ACL_INT64});
  fh_emit_check_lengths(call, &least, &sum, total, &is_bad);
  fh_emit_require(call, &is_bad, complaint);
}

bool fh_emit_origins(fh_call *call, const fh_view *lengths, int64_t total, const char *complaint,
                     fh_view *origins) {
  if (lengths->shape[0] == 0 && !fh_expect_range(call, "the total of no lengths", total, 0, 0))
    return false;
  const fh_view ends = fh_emit_running_sums(call, lengths);
  if (lengths->shape[0] > 0) emit_length_check(call, lengths, &ends, total, complaint);
  *origins = fh_emit_segments(call, &ends, total);
  return fh_call_ok(call);
}
