// Means, variances and the sums behind a norm's gradients, for operators. In each function, the
// first `rank` axes of `rows` count the rows, and results are DOUBLE temporaries with one value for
// each row.
#pragma once

#include "plan/reduce.h"

// The sums of prim/moments.h. `factor` may be null. `centre` broadcasts to the leading axes. Rows
// may be empty.
typedef struct {
  fh_view sum, products;
} fh_moment_sums;

fh_moment_sums fh_emit_moments(fh_call *call, const fh_view *rows, int rank, const fh_view *factor,
                               const fh_view *centre);

// The variance is the sum of squared deviations over `divisor`. The mean of an empty row is NaN.
typedef struct {
  fh_view mean, variance;
} fh_statistics;

fh_statistics fh_emit_statistics(fh_call *call, const fh_view *rows, int rank, double divisor);
