// blend: each point of a batch is tied to a few rows, by a place and a weight for each of its taps.
// The three modes are the three derivatives of one sum, of
//
//   points[n, p, c] * weights[n, tap, p] * rows[n, places[n, tap, p], c]
//
// and each writes one of those operands from the other two. A negative place stands for no row: its
// term is 0 whatever its weight. Other places are in range. Sums take their terms in a fixed order.
#pragma once

#include "prim/step.h"

// Of rank 3, and not empty. `places` is INT32, and the others are all FLOAT or all DOUBLE. All are
// dense, but that `weights` and `places` have their taps outermost in memory.
typedef enum {
  FH_BLEND_POINTS,
  FH_BLEND_ROWS,
  FH_BLEND_WEIGHTS,
  FH_BLEND_PLACES,
  FH_BLEND_OPERANDS,
} fh_blend_operand;

typedef struct {
  fh_blend_operand result;
} fh_blend_params;
