// The two halves of each element are summed apart, so that no sum overflows. Along each axis in
// turn, a window's sum is the difference of two running sums.
#include "ops/pooling/integer_average.h"

#include <math.h>

#include "base/arith.h"
#include "ops/pooling/pooling.ops.h"
#include "plan/convert.h"
#include "plan/copy.h"
#include "plan/indexing.h"
#include "plan/scan.h"

static fh_view emit_window_sums(fh_call *call, const fh_view *terms, int axis,
                                const fh_taps *taps) {
  fh_view longer = *terms;
  longer.shape[axis]++;
  const fh_view running = fh_add_like(call, ACL_INT64, &longer), spans = fh_add_spans(call, taps);
  if (!fh_call_ok(call)) return running;
  const fh_view rows = fh_view_move_axis(terms, axis, terms->rank - 1);
  const fh_view start = fh_view_select(&running, axis, 0);
  fh_view rest = fh_view_slice(&running, axis, 1, taps->from, 1);
  rest = fh_view_move_axis(&rest, axis, rest.rank - 1);
  fh_emit_zeros(call, &start);
  fh_emit_scan(call, FH_REDUCE_SUM, &rest, &rows, NULL);

  const fh_view firsts = fh_view_select(&spans, 1, 0), counts = fh_view_select(&spans, 1, 1);
  const fh_view ends = fh_add_like(call, ACL_INT64, &firsts);
  fh_emit_find_span_end(call, &firsts, &counts, &ends);
  const fh_view before = fh_emit_taken(call, &running, axis, &firsts);
  const fh_view sums = fh_emit_taken(call, &running, axis, &ends);
  fh_emit_subtract_running_sum(call, &sums, &before);
  return sums;
}

// Then the sum of the low halves, and a remainder shifted above one of them, fit in 63 bits.
static bool expect_small_windows(fh_call *call, int axes, const fh_taps *taps,
                                 const int64_t *const *divisors) {
  double elements = 1, divisor = 1;
  for (int axis = 0; axis < axes; axis++) {
    double longest = 0, largest = 0;
    for (int64_t i = 0; i < taps[axis].to; i++) {
      longest = fmax(longest, (double)taps[axis].spans[i].count);
      largest = fmax(largest, fabs((double)divisors[axis][i]));
    }
    elements *= longest;
    divisor *= largest;
  }
  return fmax(elements, divisor) <= INT32_MAX ||
         fh_refuse(call,
                   "a window has %.0f elements and a divisor of %.0f; for integers, expected both "
                   "below 2^31",
                   elements, divisor);
}

void fh_emit_integer_average(fh_call *call, const fh_view *out, const fh_view *image, int axes,
                             const fh_taps *taps, const int64_t *const *divisors) {
  if (!fh_call_ok(call) || !expect_small_windows(call, axes, taps, divisors)) return;
  fh_view halves[] = {fh_add_like(call, ACL_INT64, image), fh_add_like(call, ACL_INT64, image)};
  fh_emit_split_in_halves(call, image, &halves[0], &halves[1]);
  fh_view factors[FH_RESAMPLE_AXES];
  for (int axis = 0; axis < axes; axis++) {
    for (size_t i = 0; i < FH_COUNT_OF(halves) && fh_call_ok(call); i++) {
      halves[i] = emit_window_sums(call, &halves[i], image->rank - axes + axis, &taps[axis]);
    }
    fh_view *factor = &factors[axis];
    *factor = fh_add_constant(call, "divisors", ACL_INT64, taps[axis].to, divisors[axis]);
    while (factor->rank < axes - axis) *factor = fh_view_insert_axis(factor, factor->rank, 1);
  }
  fh_emit_divide_halves(call, &halves[0], &halves[1], &factors[0], &factors[1],
                        axes > 2 ? &factors[2] : NULL, out);
}
