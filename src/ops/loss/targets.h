// What the losses that take a class for each sample share. Scores are [samples..., classes].
#pragma once

#include "plan/call.h"
#include "plan/indexing.h"

// Temporaries, each of the samples' shape.
typedef struct {
  fh_view index;   // the class, or 0 where the target is ignored
  fh_view counts;  // BOOL: it is not ignored
  fh_view weight;  // of the class, or 0 where it is ignored; FLOAT or DOUBLE
} fh_targets;

// `weight`, which has one for each class, may be null.
bool fh_emit_targets(fh_call *call, fh_targets *targets, const fh_view *scores,
                     const fh_view *target, const fh_view *weight, int64_t ignored);

// The score of each sample's class. A class out of range is a fault.
void fh_select_classes(fh_selection *selection, const fh_view *scores, const fh_targets *targets);

// The same, gathered into a temporary like the weights, and 0 where the target is ignored.
fh_view fh_emit_class_scores(fh_call *call, const fh_view *scores, const fh_targets *targets);

// A rank-0 DOUBLE temporary.
fh_view fh_emit_total(fh_call *call, const fh_view *values);

// out = losses, their sum, or that over `total_weight`.
void fh_emit_weighted_loss(fh_call *call, const fh_view *out, const fh_view *losses,
                           const fh_view *total_weight, int64_t reduction);
