// Batches of matrices in the form that prim/factor.h takes.
#pragma once

#include "plan/call.h"
#include "prim/factor.h"

static inline int64_t fh_rows_in(const fh_view *view) { return view->shape[view->rank - 2]; }
static inline int64_t fh_columns_in(const fh_view *view) { return view->shape[view->rank - 1]; }

// A column-major temporary with the batch axes of `like`, in the type that LAPACK would use for it.
fh_view fh_add_matrices(fh_call *call, const fh_view *like, int64_t rows, int64_t columns);

// The same, holding a copy.
fh_view fh_emit_matrices(fh_call *call, const fh_view *source);

// Temporaries that share their batch axes; all but `a` may be null.
typedef struct {
  const fh_view *a, *values, *left, *right;
} fh_factors;

// Returns the status of each matrix, for fh_emit_require. An empty `a` adds no step.
fh_view fh_emit_factor(fh_call *call, fh_factor_params params, fh_factors factors);
