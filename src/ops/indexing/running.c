#include "ops/indexing/running.h"

#include "ops/indexing/running.ops.h"
#include "plan/convert.h"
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

// Marks are narrow where they can be, since there is one for each place.
static void emit_segments(fh_call *call, const fh_view *segments, const fh_view *cuts) {
  const int64_t length = segments->shape[0];
  const fh_dtype dtype = fh_view_count(cuts) <= INT32_MAX ? ACL_INT32 : ACL_INT64;
  const fh_view marks = fh_add_temporary(call, dtype, 1, (int64_t[]){length + 1});
  const fh_view one = fh_add_number(call, "1", dtype, fh_number_from_integer(1));
  fh_emit_zeros(call, &marks);
  fh_emit_scatter_on_axis(call, &marks, 0, cuts, &one, (fh_indexing){.mode = FH_SCATTER_ADD});
  const fh_view within = fh_view_slice(&marks, 0, 0, length, 1);
  fh_emit_scan(call, FH_REDUCE_SUM, segments, &within, NULL);
}

fh_view fh_emit_segments(fh_call *call, const fh_view *cuts, int64_t length) {
  const fh_view segments = fh_add_temporary(call, ACL_INT64, 1, &length);
  emit_segments(call, &segments, cuts);
  return segments;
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

bool fh_emit_origins_into(fh_call *call, const fh_view *origins, const fh_view *lengths,
                          const char *complaint) {
  const int64_t total = origins->shape[0];
  if (lengths->shape[0] == 0 && !fh_expect_range(call, "the total of no lengths", total, 0, 0))
    return false;
  const fh_view ends = fh_emit_running_sums(call, lengths);
  if (lengths->shape[0] > 0) emit_length_check(call, lengths, &ends, total, complaint);
  emit_segments(call, origins, &ends);
  return fh_call_ok(call);
}

bool fh_emit_origins(fh_call *call, const fh_view *lengths, int64_t total, const char *complaint,
                     fh_view *origins) {
  *origins = fh_add_temporary(call, ACL_INT64, 1, &total);
  return fh_call_ok(call) && fh_emit_origins_into(call, origins, lengths, complaint);
}
