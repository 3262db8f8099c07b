// Building sort steps (prim/sort.h). The caller has checked the shapes.
#pragma once

#include "plan/call.h"
#include "prim/sort.h"

// With rows of `positions` that are shorter than those of `keys`, this selects: a top-k, or a
// median. An empty `positions` adds no step.
void fh_emit_sort(fh_call *call, const fh_view *positions, const fh_view *keys,
                  fh_sort_params params);

// The same, and `values` gets the keys at those positions.
void fh_emit_sort_values(fh_call *call, const fh_view *values, const fh_view *positions,
                         const fh_view *keys, fh_sort_params params);

// prim/sort_slices.h, for `rows` of any strides.
void fh_emit_sort_slices(fh_call *call, const fh_view *positions, const fh_view *rows);
