// Facts about ranges of an allocation's bytes. A new label replaces what it covers.
#pragma once

#include "base/dtype.h"
#include "check/stack.h"

typedef struct {
  int64_t first, end;
  const fh_stack *stack;  // of what made it so
  fh_dtype dtype;
  bool is_written;
} fh_label;

// Null is an empty set.
typedef struct fh_labels fh_labels;

void fh_labels_add(fh_labels **labels, fh_label label);
void fh_labels_erase(fh_labels **labels, int64_t first, int64_t end);
void fh_labels_destroy(fh_labels **labels);

// The lowest label that covers any of these bytes, or null. It lasts until the set changes.
const fh_label *fh_labels_find(fh_labels *const *labels, int64_t first, int64_t end);
